"""The result of `fix` for a folder of roots."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import field, replace

from tfk8s_doctor.analysis.needs import needs_of
from tfk8s_doctor.config.discovery import Folder, named_folder
from tfk8s_doctor.engine.edits.editing import edits_for, write
from tfk8s_doctor.engine.edits.summary import EditSummary, summary_of
from tfk8s_doctor.engine.edits.trees import EditSandbox
from tfk8s_doctor.engine.failures import EXPECTED, Failure, failure_of
from tfk8s_doctor.engine.fix.likely_order import LikelyOrder
from tfk8s_doctor.engine.fix.one_root import (
    Apply,
    Fix,
    fix_of,
    refuse_foreign_state,
    with_blocks_written,
)
from tfk8s_doctor.engine.masking.redaction import Redactor
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.roots.groups import RootGroups
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.inventory.index import ObjectIndex
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.resources import ResourceInstance
from tfk8s_doctor.remedy.stages.loops import Loop
from tfk8s_doctor.remedy.stages.planner import Sequence
from tfk8s_doctor.remedy.stages.teardown import teardown_turns
from tfk8s_doctor.remedy.stages.turns import Turn, turns_of
from tfk8s_doctor.system.boundary import Boundary, absolute, relative


class RootApply(NamedTuple):
    root: str
    step: Apply


@fast_dataclass
class Fixes:
    """For one root, or for those below a folder."""

    directory: str  # absolute
    fixes: Mapping[str, Fix]  # by root, in the order of their first apply
    applies: tuple[RootApply, ...]
    loops: tuple[Loop, ...] = ()  # between roots
    cautions: tuple[str, ...] = ()
    edited: EditSummary | None = None  # with --edit
    doubts: tuple[str, ...] = ()  # about the order
    failures: Mapping[str, Failure] = field(default_factory=dict)  # the roots that are left out

    @property
    def only(self) -> Fix | None:
        is_one = len(self.fixes) == 1 and not self.failures
        return next(iter(self.fixes.values())) if is_one else None

    @property
    def warnings(self) -> list[str]:
        return [*self.cautions, *self.doubts]

    @property
    def verb(self) -> str:
        return next((fix.sequence.verb for fix in self.fixes.values()), "apply")

    @property
    def all_loops(self) -> list[Loop]:
        return [*self.loops, *(loop for fix in self.fixes.values() for loop in fix.sequence.loops)]

    @property
    def is_complete(self) -> bool:
        if self.edited and not self.fixes:
            return not self.edited.errors_left
        is_open = self.loops or self.doubts or self.failures
        return not is_open and all(fix.is_complete for fix in self.fixes.values())

    @property
    def idle(self) -> list[str]:
        """The roots that have nothing to apply."""
        busy = {one.root for one in self.applies}
        return [] if self.all_loops else [name for name in self.fixes if name not in busy]

    def with_blocks_written(self) -> Fixes:
        return replace(self, fixes={n: with_blocks_written(fix) for n, fix in self.fixes.items()})


def edit_and_fix(run: Run, path: str, *, in_memory: bool) -> Fixes:
    """The remedy is for the edited files. Modules are edited too, though they have none."""
    named = run.folders_at(path)
    # As `check` does, it takes in the folders below, unless an option is about one root.
    is_one = run.options.state or run.options.assume_applied
    chosen = [one for one in run.found if not is_one or one.directory == named[0].directory]
    run.adopt(chosen)
    folders = run.environments.each(chosen)
    edited = edits_for(EditSandbox(run, folders), set(folders))
    fixes = Fixes(str(absolute(path)), {}, ())
    with run.with_files({name: new for name, (_, new) in edited.files.items()}) as after:
        fixes = fix_path(after, path) if named[0].is_root else fixes
    if not in_memory:
        write(edited)
    return replace(fixes, edited=summary_of(edited))


def fix_path(run: Run, path: str) -> Fixes:
    if run.destroying and not run.options.destroy:  # a script that destroys must be asked for
        raise InputError("the saved plan is of a teardown: add --destroy for its order")
    checks, failures = _readable(run, run.roots_at(path))
    named = named_folder(path, run.reader)
    if not any(check.plan.root.directory == named for check in checks.values()):
        failures |= _unparsed(run)
    leaving: dict[str, list[Address]] = {name: [] for name in checks}
    for takeover in (one for check in checks.values() for one in check.staging.takeovers):
        if takeover.leaves and takeover.leaves[0] in leaving:
            leaving[takeover.leaves[0]].append(takeover.leaves[1])
    fixes = {name: fix_of(run, check, leaving[name]) for name, check in checks.items()}
    if len(fixes) == 1 and not failures:
        [(name, fix)] = fixes.items()
        return Fixes(fix.directory, fixes, tuple(RootApply(name, step) for step in fix.steps))
    likely = LikelyOrder(run, checks)
    in_turns = teardown_turns if run.destroying else turns_of
    turns, loops = in_turns({name: checks[name].staging for name in likely.roots})
    secrets = (secret for check in checks.values() for secret in check.staging.secrets)
    redactor = Redactor(secrets, run.loader.reader)
    extra = tuple(turn.apply for turn in turns if not isinstance(turn.apply, int))
    shown = redactor.sequence(Sequence(extra, tuple(loops)))
    stages, busy = (
        iter(shown.stages),
        set(checks) if run.destroying else _busy(checks, fixes, turns),
    )

    def step_of(turn: Turn) -> Apply:
        if not isinstance(turn.apply, int):
            return Apply(next(stages), (), ())
        step, needs = fixes[turn.root].steps[turn.apply], needs_of(checks[turn.root].inventory)
        if run.destroying:
            return step
        late = (redactor.prose(n.subject) for n in needs if n.is_pending and n.arrives_late)
        return replace(step, waits_for=tuple(dict.fromkeys([*step.waits_for, *late])))

    applies = [RootApply(turn.root, step_of(turn)) for turn in turns]
    order = dict.fromkeys([*(turn.root for turn in turns), *fixes])
    in_turn = [name for name in order if name in busy]
    return Fixes(
        str(absolute(path)),
        {name: fixes[name] for name in order},
        tuple(one for one in applies if one.root in busy),
        shown.loops,
        tuple(_unlinked(checks, busy, likely.linked)),
        doubts=tuple(map(redactor.prose, likely.doubts(in_turn[:: -1 if run.destroying else 1]))),
        failures=failures,
    )


def _readable(run: Run, folders: list[Folder]) -> tuple[dict[str, RootCheck], dict[str, Failure]]:
    """Raises what stops the first root, if none can be checked."""
    found = RootGroups(run, folders).all_checks()
    checks, errors = {}, {}
    for folder in folders:
        try:
            if isinstance(check := found[folder], Exception):
                raise check
            refuse_foreign_state(run, check)
            _ = check.staging, check.unchecked  # these may raise, and only this root must fail
            checks[check.name] = check
        except EXPECTED as error:
            errors[relative(folder.directory)] = error
    if errors and not checks:
        raise next(iter(errors.values()))
    return checks, {name: failure_of(error) for name, error in errors.items()}


def _unparsed(run: Run) -> dict[str, Failure]:
    """The file that does not parse may be the one that makes its folder a root."""
    failures = {}
    for folder in (one for one in run.found if not one.is_root):
        boundary = Boundary.around(folder.directory, [folder.found_under])
        try:
            run.loader.module(folder.directory, folder.engine, boundary)
        except InputError as error:
            failures[relative(folder.directory)] = failure_of(error)
    return failures


def _busy(checks: Mapping[str, RootCheck], fixes: Mapping[str, Fix], turns: list[Turn]) -> set[str]:
    """All but those of which we see that an apply would change nothing."""
    reads = {name: check.inventory.surroundings.reads for name, check in checks.items()}
    read = {need.root for needs in reads.values() for need in needs}
    busy: set[str] = set()
    for name in dict.fromkeys(turn.root for turn in turns):
        fix = fixes[name]
        has_remedy = fix.blocks or fix.commands or not fix.sequence.is_plain
        # We cannot see whether an output has changed.
        if has_remedy or name in read or reads[name] or _may_change(checks[name]):
            busy.add(name)
    return busy


def _may_change(check: RootCheck) -> bool:
    plan = check.plan
    if not plan.world.state or plan.removals or plan.prior.moves or not plan.root.fully_read:
        return True
    return any(plan.absent_modules()) or any(
        not isinstance(one, ResourceInstance) or one.action != "no-op" or one.conditions
        for one in plan.instances(lambda _: True)
    )


def _unlinked(checks: Mapping[str, RootCheck], busy: set[str], hinted: set[str]) -> Iterator[str]:
    linked = hinted | {
        name for name, check in checks.items() if _shares_cluster(check.inventory.index)
    }
    for name, check in checks.items():
        linked.update(end for need in needs_of(check.inventory) for end in (name, need.root))
    if len(busy) > 1 and (alone := [name for name in checks if name in busy - linked]):
        yield (
            f"Nothing links {listed(alone)} to another root. Name a narrower folder to leave a root"
            " out."
        )


def _shares_cluster(index: ObjectIndex) -> bool:
    """To take the same current context is not enough."""
    mine = {one.likely for one in index.me.memberships.values()} if index.me else set()
    return any(one.likely in mine for m in index.other_roots for one in m.memberships.values())
