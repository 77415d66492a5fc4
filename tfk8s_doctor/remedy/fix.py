"""All that `fix` has to say about a root, as plain data for its formats."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.remedy.abilities import Abilities
from tfk8s_doctor.remedy.adoption.blocks import Block, StateCommand, steps_for
from tfk8s_doctor.remedy.adoption.blocks_file import free_name
from tfk8s_doctor.remedy.invocation import Invocation
from tfk8s_doctor.remedy.stages.planner import Sequence, Stage, Staging
from tfk8s_doctor.rules.registry import ordered

FIRST_APPLY_ONLY = (
    "We have not seen the remote state, so the stages are for a first apply or a rebuild."
    " A root that has been applied most likely needs none: --state or --live would tell."
)
_PRODUCTS = {"terraform": "Terraform", "tofu": "OpenTofu"}


@dataclass(frozen=True)
class Apply:
    """One apply, with what must be done just before it."""

    stage: Stage | None  # None for the last, untargeted one
    commands: tuple[StateCommand, ...]
    waits_for: tuple[str, ...]


@dataclass(frozen=True)
class Fix:
    directory: str  # absolute
    invocation: Invocation
    sequence: Sequence
    blocks: tuple[Block, ...]
    file: str  # the name of the file for the blocks
    commands: tuple[StateCommand, ...]
    edits: tuple[Finding, ...]  # the errors and warnings that neither stages nor blocks cure
    cautions: tuple[str, ...]
    state: str  # the state that was assumed: "an empty state"
    looked: bool  # whether objects that exist were looked for
    written: bool = False

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.edits if finding.severity == "error"]

    @property
    def is_complete(self) -> bool:
        return not (self.sequence.loops or self.errors)

    @property
    def steps(self) -> list[Apply]:
        stages = self.sequence.stages
        waits = [(), *(stage.arrives_late for stage in stages)]
        return [
            Apply(stage, tuple(c for c in self.commands if c.before == at), waits[at])
            for at, stage in enumerate([*stages, None])
        ]


def plan_fix(
    staging: Staging, invocation: Invocation, abilities: Abilities, state: str, looked: bool
) -> Fix:
    """Paths in its findings are absolute, and no secret in them has been masked yet."""
    plan = staging.surveys[0].plan
    steps = steps_for(staging, abilities)
    blocks = tuple(step for step in steps if isinstance(step, Block))
    return Fix(
        str(plan.root.directory),
        replace(invocation, can_exclude=abilities.exclude),
        staging.sequence,
        blocks,
        free_name(plan.root.directory),
        tuple(step for step in steps if isinstance(step, StateCommand)),
        tuple(_edits(staging)),
        tuple(_cautions(staging, blocks, abilities)),
        state,
        looked,
    )


def _edits(staging: Staging) -> list[Finding]:
    adopted = {str(takeover.address) for takeover in staging.takeovers}
    # A warning that stages cure comes back with every rebuild, unless its replacement is pasted.
    warnings = (
        finding
        for found in staging.findings
        for finding in found
        if finding.severity == "warning"
        and (finding.replacement or not finding.apply_first or found is staging.findings[-1])
        and not (finding.adoption and finding.address in adopted)
    )
    # Where the stages stop short, what waits for them is not for the user to edit.
    stuck = bool(staging.sequence.loops)
    errors = staging.sequence.remaining
    left = {
        (f.rule, f.address, f.primary.span): f
        for f in (*warnings, *errors)
        if f.replacement or not (stuck and f.apply_first)
    }
    return ordered(list(left.values()))


def _cautions(staging: Staging, blocks: tuple[Block, ...], abilities: Abilities) -> Iterator[str]:
    plan, sequence = staging.surveys[0].plan, staging.sequence
    if plan.world.state_unseen and (sequence.stages or sequence.loops):
        yield FIRST_APPLY_ONLY
    for takeover in staging.takeovers:
        if takeover.owner:
            yield (
                f"{takeover.address} adopts an object that belongs to {takeover.owner}. Release it"
                " there first, or the two will undo each other's changes, and either may delete it."
            )
    floor = max((block.needs for block in blocks), default=None)
    if floor and not abilities.surely_has(floor):
        yield (
            f"The blocks need {_PRODUCTS[abilities.engine]} {floor[0]}.{floor[1]} or later. For an"
            " older one, say so in required_version and run fix again."
        )
