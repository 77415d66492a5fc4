"""The result of `fix` for one root, as plain data for its formats."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from tfk8s_doctor.engine.fix.other_environments import environments_of_root, own_environment
from tfk8s_doctor.engine.masking.redaction import Redactor
from tfk8s_doctor.engine.result import Diagnostic
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.findings import Finding, Unchecked
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.remedy.abilities import Abilities, abilities_of, program_version
from tfk8s_doctor.remedy.adoption import blocks_file
from tfk8s_doctor.remedy.adoption.blocks import ONE_STATE, NewBlock, StateCommand, steps_for
from tfk8s_doctor.remedy.adoption.environments import RootEnvironments
from tfk8s_doctor.remedy.backend_guard import CONFIRMATION, BackendGuard, guard_for
from tfk8s_doctor.remedy.invocation import Invocation
from tfk8s_doctor.remedy.stages.blockers import without_futile_targets
from tfk8s_doctor.remedy.stages.planner import Sequence, Stage, Staging

FIRST_APPLY_ONLY = (
    "We have not seen the remote state, so the stages are for a first apply or a rebuild."
    " A root that has been applied most likely needs none: --state or --live would tell."
)


@fast_dataclass
class Apply:
    """One apply, with what must be done just before it."""

    stage: Stage | None  # None for the last, untargeted one
    commands: tuple[StateCommand, ...]
    waits_for: tuple[str, ...]


@fast_dataclass
class Fix:
    directory: str  # absolute
    invocation: Invocation
    sequence: Sequence
    blocks: tuple[NewBlock, ...]
    file: str  # the name of the file for the blocks
    commands: tuple[StateCommand, ...]
    edits: tuple[Diagnostic, ...]  # the errors and warnings that neither stages nor blocks solve
    cautions: tuple[str, ...]
    state: str  # the state that was assumed: "an empty state"
    looked: bool  # whether objects that exist were looked for
    written: bool = False
    guard: BackendGuard | None = None  # where the root has several environments

    @property
    def errors(self) -> list[Diagnostic]:
        return [finding for finding in self.edits if finding.severity == "error"]

    @property
    def is_complete(self) -> bool:
        return not (self.sequence.loops or self.sequence.doubts or self.errors)

    @property
    def steps(self) -> list[Apply]:
        stages = self.sequence.stages
        waits = [(), *(stage.arrives_late for stage in stages)]
        return [
            Apply(stage, tuple(c for c in self.commands if c.before == at), waits[at])
            for at, stage in enumerate([*stages, None])
        ]


def fix_of(run: Run, check: RootCheck, leaving: Collection[Address]) -> Fix:
    """`leaving` holds the instances whose objects other roots take over."""
    root, staging, options = check.plan.root, check.staging, run.options
    matters = (
        staging.takeovers or leaving or any(stage.excludes for stage in staging.sequence.stages)
    )
    version = program_version(root, run.environment) if options.live and matters else None
    abilities = abilities_of(root, version)
    environments = environments_of_root(run, check) if staging.takeovers else None
    steps = steps_for(staging, abilities, leaving, environments)
    blocks = tuple(step for step in steps if isinstance(step, NewBlock))
    cautions = (
        *_cautions(staging, blocks, abilities),
        *(_about_others(environments, steps) if environments else ()),
        *_gaps(check.unchecked),
        *run.left_out(check),
    )
    edits = without_futile_targets(check.plan.graph, _edits(staging))
    redactor = Redactor(staging.secrets, root.reader)
    return Fix(
        directory=str(root.directory),
        invocation=redactor.invocation(replace(check.invocation, can_exclude=abilities.exclude)),
        sequence=redactor.sequence(staging.sequence),
        blocks=blocks,
        file=blocks_file.free_name(root.directory, root.reader),
        commands=tuple(step for step in steps if isinstance(step, StateCommand)),
        edits=redactor.diagnostics(check.policy.as_reported(edits), check.name),
        cautions=tuple(map(redactor.prose, cautions)),
        state=check.state,
        looked=options.live or options.snapshot is not None,
        guard=_guard(run, check),
    )


def refuse_foreign_state(run: Run, check: RootCheck) -> None:
    """A remedy that is worked out from another environment's state misses what this one holds."""
    root, options = check.plan.root, run.options
    is_pulled = options.live and root.backend and not (options.state or options.plan)
    guard = _guard(run, check) if is_pulled and not options.first_apply else None
    if guard is None or run.environment.get(CONFIRMATION) == guard.environment:
        return
    if guard.is_set_up_for_another(root):
        raise InputError(
            f"the backend or the workspace names another environment than {guard.environment}:"
            f" run init for it, or set {CONFIRMATION}={guard.environment} if it is the right one"
        )


def _guard(run: Run, check: RootCheck) -> BackendGuard | None:
    own = own_environment(run, check)
    others = [one.name for one in run.environments.of(run.folder_of(check)) if one != own]
    if own is None or not others:
        return None
    return guard_for(check.plan, own.name, others, check.invocation.workspace)


def with_blocks_written(fix: Fix) -> Fix:
    if fix.blocks:
        blocks_file.create(Path(fix.directory, fix.file), blocks_file.text_of(fix.blocks))
    return replace(fix, written=bool(fix.blocks))


def _about_others(others: RootEnvironments, steps: list[NewBlock | StateCommand]) -> Iterator[str]:
    if others.presumed and any(isinstance(s, NewBlock) and s.kind == "import" for s in steps):
        yield (
            f"We have not seen the state of {listed(list(others.presumed), 6)}. The blocks take it"
            " to hold the old addresses too: where an object is not there, the plan stops."
        )
    if any(isinstance(step, StateCommand) and step.reason == ONE_STATE for step in steps):
        yield "The commands change one state. Run fix for each other environment before its apply."


def _gaps(unchecked: list[Unchecked]) -> Iterator[str]:
    unanswered: dict[str, list[str]] = {}
    for item in unchecked:
        if item.unanswered:
            unanswered.setdefault(item.reason, []).append(item.address)
    for reason, addresses in unanswered.items():
        yield f"The remedy may lack something for {listed(addresses, 2)}: {reason}."


def _edits(staging: Staging) -> list[Finding]:
    adopted = {takeover.address for takeover in staging.takeovers}
    # A warning that stages solve comes back with every rebuild, unless its replacement is pasted.
    warnings = (
        finding
        for findings in staging.findings
        for finding in findings
        if finding.severity == "warning"
        and (finding.replacement or not finding.apply_first or findings is staging.findings[-1])
        and not (finding.adoption and finding.address in adopted)
    )
    # Where the stages stop short, what waits for them is not for the user to edit.
    stuck = bool(staging.sequence.loops)
    errors = staging.remaining
    left = {
        (f.rule, f.address, f.primary.span): f
        for f in (*warnings, *errors)
        if f.replacement or not (stuck and f.apply_first)
    }
    return list(left.values())


def _cautions(
    staging: Staging, blocks: tuple[NewBlock, ...], abilities: Abilities
) -> Iterator[str]:
    plan, sequence = staging.inventories[0].plan, staging.sequence
    yield from sequence.doubts
    if plan.world.state_unseen and (sequence.stages or sequence.loops):
        yield FIRST_APPLY_ONLY
    for takeover in staging.takeovers:
        if takeover.owner:
            yield (
                f"{takeover.address} adopts an object that belongs to {takeover.owner}. Release it"
                " there first, or the two will undo each other's changes, and either may delete it."
            )
    for obj in staging.inventories[0].declared if plan.world.replaced else ():
        if obj.address in plan.world.replaced:
            yield f"-replace deletes {obj.title}, and what it runs, before it is created again."
    floor = max((block.needs for block in blocks), default=None)
    if floor and not abilities.surely_has(floor):
        yield (
            f"The blocks need {abilities.product} {floor[0]}.{floor[1]} or later. For an"
            " older one, say so in required_version and run fix again."
        )
