"""Checks many roots, in parallel where that pays. One broken root hides nothing of the others."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from tfk8s_doctor.analysis.needs import needs_of
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.environments import Environment
from tfk8s_doctor.engine.check.baselines import BaselineChoice, without_known, write_baseline
from tfk8s_doctor.engine.check.guesses import with_guesses_doubted
from tfk8s_doctor.engine.check.ignore_audit import audit
from tfk8s_doctor.engine.check.outcome import MaskedOutcome, RootOutcome, Wait, outcome_of
from tfk8s_doctor.engine.failures import EXPECTED, Failure, failure_of
from tfk8s_doctor.engine.result import Result, RootResult
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.roots.across_roots import (
    masked_outcomes,
    naming_installers,
    on_loops,
    with_loops,
)
from tfk8s_doctor.engine.roots.groups import RootGroups
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.inventory.objects.blocks import holds_objects
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.findings import Finding, Unchecked
from tfk8s_doctor.remedy.root_order import in_order
from tfk8s_doctor.rules.registry import import_rules
from tfk8s_doctor.system.boundary import relative, repository_of
from tfk8s_doctor.system.trace import seen_by

if TYPE_CHECKING:
    from tfk8s_doctor.engine.check.result_cache import ResultCache

_FEWEST_ROOTS_IN_PARALLEL = 6
_KILLED = Failure("the process that checked it was killed, perhaps for lack of memory")
Outcomes: TypeAlias = dict[Folder, RootOutcome]


def check_folders(
    run: Run, folders: Sequence[Folder], baseline: BaselineChoice, around: Sequence[Folder] = ()
) -> Result:
    """`folders` holds a root once for each environment to check it in.

    Those `around` them are checked only if they need something of one of them.
    """
    together = RootGroups(run, folders, around)
    checker, cache = _Checker(run, folders, together), _result_cache(run, together)
    done, kept, looping = _checked_or_kept(checker, cache.load() if cache else [])
    done |= checker.with_fixes(done)
    run.progress.close()
    by_root: dict[Path, list[RootOutcome]] = {}
    for folder in (folder for folder in (*folders, *around) if folder in done):
        by_root.setdefault(folder.directory, []).append(with_loops(done[folder], looping))
    is_live = run.options.asks_clusters
    masked = masked_outcomes(by_root, kept.values(), run.reader, is_live=is_live)
    if cache:
        cache.store(masked, by_root, looping)
    masked |= kept
    names = dict.fromkeys(folder.directory for folder in (*folders, *around))
    outcomes = [masked[root] for root in names if root in masked]
    roots = [naming_installers(outcome.result, outcomes) for outcome in outcomes]
    notices = (write_baseline(baseline.write, roots),) if baseline.write else ()
    roots = without_known(roots, [outcome.baseline for outcome in outcomes], baseline, run.reader)
    order = in_order({root.root: [need.root for need in root.needs] for root in roots})
    order = order[::-1] if run.destroying else order
    given, is_change = run.options.given("var"), bool(run.options.since)
    return Result(tuple(roots), is_live, notices, tuple(order), given, is_change=is_change)


def _result_cache(run: Run, together: RootGroups) -> ResultCache | None:
    if not (run.reader.trace and run.reader.cache):
        return None
    from tfk8s_doctor.engine.check.result_cache import ResultCache  # slow to import

    return ResultCache(run, run.reader.cache, run.reader.trace, together)


def _checked_or_kept(
    checker: _Checker, kept: Sequence[Mapping[Path, MaskedOutcome]]
) -> tuple[Outcomes, dict[Path, MaskedOutcome], set[Wait]]:
    """Also the waits that are on a loop. The roots of each of `kept` stand or fall together."""
    done = checker.outcomes(but={root for roots in kept for root in roots})
    waits = [wait for roots in kept for one in roots.values() for wait in one.waits]
    looping = on_loops(waits + [wait for one in done.values() for wait in one.waits])
    if looping and kept:  # a change in one root can close a loop through others
        kept = [roots for roots in kept if all(looping.isdisjoint(o.waits) for o in roots.values())]
        done |= checker.outcomes(but={*(f.directory for f in done), *chain.from_iterable(kept)})
    return done, {root: one for roots in kept for root, one in roots.items()}, looping


class _Checker:
    def __init__(self, run: Run, folders: Sequence[Folder], together: RootGroups) -> None:
        self._run = run
        self._wanted = set(folders)
        self._names = {relative(folder.directory) for folder in folders}
        self._together = together
        self._editable: dict[Folder, RootCheck | Exception] = {}  # unless a worker made them

    def outcomes(self, but: Collection[Path]) -> Outcomes:
        """Of all groups but those of these roots."""
        groups = [group for group in self._together.groups if group[0].directory not in but]
        total = sum(folder in self._wanted for group in groups for folder in group)
        done: Outcomes = {}
        for found in self._of_groups(groups):
            done |= found
            self._run.progress.roots(min(len(done), total), total)
        return done

    def _of_groups(self, groups: Sequence[list[Folder]]) -> Iterator[Outcomes]:
        slow = sum(any(map(self._may_be_slow, group)) for group in groups)
        # Live roots share their connections, and spend their time waiting.
        if slow < _FEWEST_ROOTS_IN_PARALLEL or self._run.options.live:
            yield from map(self._of_group, groups)
            return
        from tfk8s_doctor.system.workers import Workers, usable_cores  # slow to import

        import_rules()
        cores = usable_cores()
        self._run.reader.in_cel.share()
        self._run.reader.in_helm.share()
        with Workers(self._of_group, groups, cores if cores > 1 else 0) as workers:
            for at, found in workers.results():
                lost = {one: _failed(one, _KILLED) for one in groups[at] if one in self._wanted}
                yield lost if found is None else found

    def _may_be_slow(self, folder: Folder) -> bool:
        """A root of cloud resources alone takes less time here than a worker takes to copy it."""
        root = self._run.known.loaded(folder)
        return root is None or holds_objects(root.tree)

    def with_fixes(self, done: Outcomes) -> Outcomes:
        """Marks the findings for which `fix --edit` has an edit."""
        wanted = {folder for folder in done if folder in self._wanted and done[folder].has_edits}
        if not wanted or self._run.options.plan:  # the plan says nothing of edited files
            return {}
        from tfk8s_doctor.engine.edits import editing, trees  # slow to import

        folders = [
            f for group in self._together.groups if wanted.intersection(group) for f in group
        ]
        edits = editing.offered_edits(trees.EditSandbox(self._run, folders, self._editable), wanted)

        def marked(folder: Folder) -> Iterator[Finding]:
            for finding in done[folder].findings:
                yield replace(finding, fixed_by=edits.get(trees.key_of(folder, finding)))

        return {folder: replace(done[folder], findings=tuple(marked(folder))) for folder in wanted}

    def _of_group(self, group: list[Folder]) -> Outcomes:
        outcomes, checks = {}, self._together.checks(group)
        for folder, check in checks.items():
            try:
                if isinstance(check, Exception):
                    raise check
                if folder in self._wanted or self._depends(folder, check):
                    outcomes[folder] = self._outcome(folder, check)
            except EXPECTED as error:
                if folder in self._wanted:
                    outcomes[folder] = self._of_error(folder, error)
        if any(outcome.has_edits for one, outcome in outcomes.items() if one in self._wanted):
            self._editable |= checks
        if trace := self._run.reader.trace:
            seen = seen_by(trace.of_root(folder.directory) for folder in group)
            return {folder: replace(one, seen=seen) for folder, one in outcomes.items()}
        return outcomes

    def _depends(self, folder: Folder, check: RootCheck) -> bool:
        needs = needs_of(check.inventory) if folder.directory in self._together.users else ()
        return any(need.root in self._names for need in needs)

    def _outcome(self, folder: Folder, check: RootCheck) -> RootOutcome:
        run = self._run
        outcome = with_guesses_doubted(run, folder, check, outcome_of(check))
        run.progress.checked(check)
        # A comment that is idle here may be needed in an environment that is left out.
        if any(replace(folder, environment=e) not in self._wanted for e in self._others(folder)):
            return outcome
        top = repository_of(folder.directory) or folder.found_under
        whole = len(self._names) == len(run.found) and top.is_relative_to(folder.found_under)
        return replace(outcome, audit=audit(check, top if whole else folder.directory))

    def _others(self, folder: Folder) -> Sequence[Environment]:
        return self._run.environments.of(folder) if folder.environment else ()

    def _of_error(self, folder: Folder, error: Exception) -> RootOutcome:
        failure = failure_of(error)
        if not (isinstance(error, InputError) and self._run.failed_before(folder, error)):
            return _failed(folder, failure)
        place = f"{failure.where.span.path}:{failure.where.span.line}: " if failure.where else ""
        reason = f"it could not be read before this change either ({place}{failure.message})"
        result = replace(_result(folder), unchecked=(Unchecked("the root", reason),))
        return RootOutcome(result=result)


def _failed(folder: Folder, failure: Failure) -> RootOutcome:
    return RootOutcome(result=replace(_result(folder), failure=failure))


def _result(folder: Folder) -> RootResult:
    name = folder.environment.name if folder.environment else ""
    return RootResult(relative(folder.directory), environment=name)
