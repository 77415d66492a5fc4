"""Checks many roots, in parallel where that pays. One broken root hides nothing of the others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.engine.across_roots import across_roots
from tfk8s_doctor.engine.baselines import BaselineChoice, without_known, write_baseline
from tfk8s_doctor.engine.failures import EXPECTED, Failure, failure_of
from tfk8s_doctor.engine.ignore_audit import audit
from tfk8s_doctor.engine.outcome import RootOutcome, outcome_of
from tfk8s_doctor.engine.result import Result, RootResult
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.system.boundary import relative, repository_of

_FEWEST_ROOTS_IN_PARALLEL = 6
_KILLED = Failure("the process that checked it was killed, perhaps for lack of memory")


def check_folders(run: Run, folders: Sequence[Folder], baseline: BaselineChoice) -> Result:
    done: dict[int, RootOutcome] = {}
    for position, outcome in _outcomes(run, folders):
        done[position] = outcome or _failed(folders[position], _KILLED)
        run.progress.roots(len(done), len(folders))
    run.progress.close()
    outcomes = across_roots([done[position] for position in range(len(folders))])
    roots = [outcome.redacted(run.loader.reader) for outcome in outcomes]
    notices = (write_baseline(baseline.write, roots),) if baseline.write else ()
    roots = without_known(roots, [outcome.baseline for outcome in outcomes], baseline)
    return Result(tuple(roots), run.options.live or run.options.snapshot is not None, notices)


def _outcomes(run: Run, folders: Sequence[Folder]) -> Iterator[tuple[int, RootOutcome | None]]:
    check = partial(_outcome, run, len(folders) == len(run.found))
    # Live roots share their connections, and spend their time waiting.
    if len(folders) < _FEWEST_ROOTS_IN_PARALLEL or run.options.live:
        yield from enumerate(map(check, folders))
        return
    from tfk8s_doctor.system.workers import Workers, usable_cores  # slow to import

    cores = usable_cores()
    with Workers(check, folders, cores if cores > 1 else 0) as workers:
        yield from workers.results()


def _outcome(run: Run, checks_all_found: bool, folder: Folder) -> RootOutcome:
    try:
        check = run.examine(folder)
        outcome = outcome_of(check)
        top = repository_of(folder.directory) or folder.found_under
        whole = checks_all_found and top.is_relative_to(folder.found_under)
        return replace(outcome, audit=audit(check, top if whole else folder.directory))
    except EXPECTED as error:
        if isinstance(error, InputError) and run.failed_before(folder, error):
            return _unreadable_before(folder, failure_of(error))
        return _failed(folder, failure_of(error))


def _unreadable_before(folder: Folder, failure: Failure) -> RootOutcome:
    place = f"{failure.where.span.path}:{failure.where.span.line}: " if failure.where else ""
    reason = f"it could not be read before this change either ({place}{failure.message})"
    unchecked = (Unchecked("the root", reason),)
    return RootOutcome(result=RootResult(relative(folder.directory), unchecked=unchecked))


def _failed(folder: Folder, failure: Failure) -> RootOutcome:
    return RootOutcome(result=RootResult(relative(folder.directory), failure))
