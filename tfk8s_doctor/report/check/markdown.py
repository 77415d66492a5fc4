"""`--format markdown`, which is also the job summary on GitHub."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tfk8s_doctor.engine.result import Diagnostic, Result, RootResult, by_cause
from tfk8s_doctor.model.findings import SEVERITIES, Label
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.report.check import text
from tfk8s_doctor.report.check.places import Places
from tfk8s_doctor.report.check.stage_graph import MOST_STAGES, stage_graph
from tfk8s_doctor.report.check.wording import shortened, with_cure
from tfk8s_doctor.report.page import WIDEST, Page, printable
from tfk8s_doctor.report.way_out import command_for, has_blocks, notes_on_command

_CUT_SHORT = "**The report is too long to show here in full.** The log has every cause.\n"


# A word that could be markup, HTML, a link, a mention, an emoji or a formula.
_ACTIVE_WORD = re.compile(r"[\\`*_\[\]<>|~$&@#!]|://|www\.|:\S+:|^::", re.IGNORECASE)
_QUOTED = re.compile(r"(?<!\S)`([^`]+)`(?=[.,;:]?(?:\s|$))|(?<=\()`([^`]+)`(?=[\s)])")
_WORD = re.compile(r"\S+")


def render(result: Result, most_bytes: int | None = None) -> str:
    """To stay within `most_bytes` it first gives up the explanations, and then the end."""
    for brief in (False, True):
        blocks = [f"{block}\n\n" for block in _blocks(result, Places(), brief)]
        sizes = [len(block.encode(errors="backslashreplace")) for block in blocks]
        if most_bytes is None or sum(sizes) <= most_bytes:
            return "".join(blocks)[:-1]
    room, kept = (most_bytes or 0) - len(_CUT_SHORT), []
    for block, size in zip(blocks, sizes, strict=True):
        if size > room:
            break
        kept.append(block)
        room -= size
    return "".join([*kept, _CUT_SHORT]) if room >= 0 else ""


def _blocks(result: Result, places: Places, brief: bool) -> Iterator[str]:
    yield f"## tfk8s-doctor: {prose(text.totals_of(result)[0])}"
    if extent := " ".join(text.extent_of(result, listed_above=True)):
        yield prose(extent)
    if changes := result.unchecked_changes:
        yield f"### {text.CHANGED}"
        yield "\n".join(
            f"- {_address(one.address)} in {code(places.path(one.root))}: {prose(with_cure(one))}"
            for one in changes
        )
    if unrelated := text.unrelated_modules(result):
        yield prose(unrelated)
    for root in sorted(result.roots, key=_urgency):
        left = text.other_unchecked(result, root)
        if not (root.failure or root.findings or left):
            continue
        yield f"### Root {code(places.path(root.root))}"
        if root.failure:
            where = f"{_place(root.failure.where, places)}: " if root.failure.where else ""
            yield f"**Could not be checked.** {where}{prose(root.failure.message)}"
        for group in by_cause(root.findings):
            yield from _entry(group, places, brief)
        yield from _way_out(root, places)
        if left and not brief:
            items = (f"- {_address(item.address)}: {prose(item.reason)}" for item in left)
            yield _folded(f"Not checked ({len(left)})", "\n".join(items))


def _urgency(root: RootResult) -> int:
    ranks = (SEVERITIES.index(finding.severity) for finding in root.findings)
    return -1 if root.failure else min(ranks, default=len(SEVERITIES))


def _entry(group: list[Diagnostic], places: Places, brief: bool) -> Iterator[str]:
    first = group[0]
    yield f"#### {first.severity.capitalize()} at {first.phase}: {code(first.rule)}"
    items = [f"- {_address(item.address)} at {_place(item.primary, places)}" for item in group]
    if brief:
        yield from items
        return
    yield f"{_address(first.address)}: {prose(first.message)}"
    yield _sources(first.primary, first.related, places)
    if first.terraform_says:
        yield f"**Terraform says:** {prose(first.terraform_says)}"
    if first.advice:
        yield f"**What to do:** {prose(first.advice)}"
    if first.replacement:
        yield fenced(first.replacement.rstrip("\n").split("\n"))
    if items[1:]:
        yield _folded(f"Also affected ({len(items) - 1})", "\n".join(items[1:]))


def _way_out(root: RootResult, places: Places) -> Iterator[str]:
    sequence = root.sequence
    if sequence.is_plain and not has_blocks(root):
        return
    sure = any(finding.severity == "error" for finding in root.findings)
    where = f" in {code(root.environment)}" if root.environment else ""
    yield f"#### The way out{where}" + ("" if sure else ", if it fails")
    for loop in sequence.loops:
        yield f"**No order of applies will do.** {prose(f'{loop.message} {loop.advice}')}"
        if loop.edge:
            yield _sources(loop.edge, (), places)
    if sequence.loops:
        return
    if rules := list(dict.fromkeys(finding.rule for finding in root.remaining)):
        yield f"First fix what no order of applies solves: {listed(list(map(code, rules)))}."
    if has_blocks(root):
        where = "" if (start := places.path(".")) == "." else f", in {code(start)}"
        yield f"Write the blocks that take over what exists{where}:"
        notes = (f"# {note}" for note in notes_on_command(root.invocation))
        yield fenced([*notes, command_for(root, root.environment, "--write")], "sh")
    if not sequence.is_plain:
        yield fenced(_script(root, places), "sh")
    yield from (f"**That may not be enough.** {prose(doubt)}" for doubt in sequence.doubts)
    if sequence.verb == "apply" and 0 < len(sequence.stages) <= MOST_STAGES:
        yield fenced(stage_graph(root), "mermaid")


def _script(root: RootResult, places: Places) -> Iterator[str]:
    """To be run at the top of the repository, wherever the check ran."""
    directory = places.path(root.invocation.directory)
    invocation = replace(root.invocation, directory=directory, can_exclude=False)
    if invocation.withheld:
        yield f"# Set first: {' '.join(f'TF_VAR_{name}' for name in invocation.withheld)}"
    for number, stage in enumerate(root.sequence.stages, 1):
        yield f"# {number}. So that {', and '.join(stage.reasons)}"
        yield from _continued(invocation.stage_words(root.sequence, stage))
        if stage.arrives_late:
            yield f"# Then wait for {listed(stage.arrives_late)}, which may come a little later"
    if root.sequence.stages:
        yield f"# {len(root.sequence.stages) + 1}. Then all the rest"
    yield from _continued(invocation.stage_words(root.sequence, None))


def _continued(words: list[str]) -> list[str]:
    line = " ".join(words)
    return [line] if len(line) <= WIDEST else " \\\n  ".join(words).split("\n")


def _sources(primary: Label, related: tuple[Label, ...], places: Places) -> str:
    first, *others = (
        replace(label, span=label.span._replace(path=places.path(label.span.path)))
        for label in (primary, *related)
    )
    page = Page(WIDEST)
    page.sources(first, others)
    return fenced(page.plain().splitlines(), "text")


def _folded(title: str, content: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{content}\n\n</details>"


def _address(address: str) -> str:
    return code(shortened(address))


def _place(label: Label, places: Places) -> str:
    return code(f"{places.path(label.span.path)}:{label.span.line}")


def code(text: str) -> str:
    text = printable(text).strip()
    marks = "`" * (_most_backticks(text) + 1)
    return f"{marks} {text} {marks}" if "`" in text or not text else f"{marks}{text}{marks}"


def prose(text: str) -> str:
    """For the middle of a line. Escapes do not stop links and mentions, but code spans do."""
    text, pieces, position = printable(text), [], 0
    for quoted in _QUOTED.finditer(text):
        before = _WORD.sub(_inert, text[position : quoted.start()])
        # Two code spans that touch would read as one longer mark.
        pieces += [before, " " * before.endswith("`"), code(quoted[1] or quoted[2])]
        position = quoted.end()
    return "".join([*pieces, _WORD.sub(_inert, text[position:])])


def fenced(lines: Iterable[str], language: str = "") -> str:
    # On standard output, GitHub would take a line that starts with :: for a command.
    text = "\n".join(re.sub(r"^(\s*)::", r"\1|::", printable(line)) for line in lines)
    fence = "`" * max(3, _most_backticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _inert(found: re.Match[str]) -> str:
    word = found[0].rstrip(".,;:")
    return code(word) + found[0][len(word) :] if _ACTIVE_WORD.search(word) else found[0]


def _most_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
