"""The commands that get a root applied, as they end a report."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from tfk8s_doctor.engine.result import RootResult, by_cause
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.remedy.invocation import Invocation, environment_name, fix_command
from tfk8s_doctor.remedy.stages.planner import Sequence, Stage
from tfk8s_doctor.report.page import Page
from tfk8s_doctor.system.boundary import folder_above

if TYPE_CHECKING:
    from tfk8s_doctor.remedy.adoption.blocks import StateCommand


def add_way_out(page: Page, root: RootResult) -> None:
    sequence = root.sequence
    adoptions = has_blocks(root)
    if sequence.is_plain and not adoptions:
        return
    page.gap()
    sure = any(finding.severity == "error" for finding in root.findings)
    where = f" in {root.environment}" if root.environment else ""
    page.line((f"The way out{where}{'' if sure else ', if it fails'}", "bold"))
    if root.remaining and not sequence.loops:
        rules = listed(list(dict.fromkeys(finding.rule for finding in root.remaining)))
        page.prose(f"First fix what no order of applies solves: {rules}.", indent=2)
        _add_hidden(page, root)
    if adoptions:
        page.prose("Write the blocks that take over what exists:", indent=2)
        page.command([command_for(root, root.environment, "--write")], 5)
        for note in notes_on_command(root.invocation):
            page.prose(note, indent=2)
        page.prose("Where no block will do, it prints commands: run those first too.", indent=2)
    if not sequence.is_plain:
        add_sequence(page, sequence, root.invocation)
    for doubt in sequence.doubts:
        page.prose(f"That may not be enough. {doubt}", indent=2)
    for other in root.environments:
        if other.name != root.environment and (other.sequence.stages or other.sequence.loops):
            page.prose(f"For {other.name}:", indent=2)
            page.command([command_for(root, other.name)], 5)


def has_blocks(root: RootResult) -> bool:
    return any(finding.adopts or root.moves_within for finding in root.findings)


def command_for(root: RootResult, environment: str, *more: str) -> str:
    """`fix`, in the world that this root was checked in."""
    options = [option for option in root.invocation.repeated if option[0] != "--env"]
    chosen = [("--env", environment)] if environment else []
    command = fix_command(root.moves_within or root.root, [*chosen, *options], *more)
    passed = (f'--var {name}="${environment_name(name)}"' for name in root.invocation.passed_on)
    return " ".join([command, *passed])


def edit_command(roots: Collection[RootResult]) -> str:
    options = dict.fromkeys(option for root in roots for option in root.invocation.repeated)
    return fix_command(folder_above(root.root for root in roots), options, "--edit")


def notes_on_command(invocation: Invocation) -> Iterator[str]:
    if invocation.withheld:
        yield withheld_note(invocation)
    if any(option in (("--state", "-"), ("--plan", "-")) for option in invocation.typed):
        yield "Pipe the same input to it."


def _add_hidden(page: Page, root: RootResult) -> None:
    """The errors that show only after a stage, and so have no entry above."""
    above = {(finding.rule, finding.address) for finding in root.findings}
    hidden = [f for f in root.remaining if (f.rule, f.address) not in above]
    for first, *_ in by_cause(hidden):
        place = f"{first.primary.span.path}:{first.primary.span.line}"
        text = f"{first.address} ({place}) fails in a later apply: {first.message}"
        page.prose(text, lead="- ", indent=2, hang=4)


def purpose_of(stage: Stage | None, verb: str, alone: bool) -> str:
    """Without a full stop. None stands for the last apply, which may be the only one."""
    if stage is None:
        return f"{verb.capitalize()} it all" if alone else "Then all the rest"
    *others, last = stage.reasons
    return f"So that {', '.join(others)}, and {last}" if others else f"So that {last}"


def withheld_note(invocation: Invocation) -> str:
    names = listed([environment_name(n) for n in invocation.withheld], len(invocation.withheld))
    return f"Set {names} first: values that may be secret are not printed."


def add_sequence(
    page: Page, sequence: Sequence, invocation: Invocation, commands: Iterable[StateCommand] = ()
) -> None:
    for loop in sequence.loops:
        page.prose(loop.message, indent=2)
        page.sources(loop.edge)
        page.prose(loop.advice, indent=2)
    if sequence.loops:
        return
    commands = list(commands)
    for at, stage in enumerate([*sequence.stages, None]):
        page.prose(
            f"{purpose_of(stage, sequence.verb, at == 0)}:", lead=f"{at + 1}. ", indent=2, hang=5
        )
        for command in commands:
            if command.before == at:
                page.command(invocation.words(command.verb, command.operands), 5)
        page.command(invocation.stage_words(sequence, stage), 5)
        if stage and stage.arrives_late:
            late = listed(stage.arrives_late)
            page.prose(f"Then wait for {late}, which may come a little later.", indent=5)
    if invocation.withheld:
        page.prose(withheld_note(invocation), indent=2)
