"""The `tfk8s-doctor:ignore` comments of a root, and what each of them covers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import field

from tfk8s_doctor.config.root import Root
from tfk8s_doctor.hcl.syntax import Block, Comment, File
from tfk8s_doctor.model.address import without_keys
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.span import Span

_MARK = "tfk8s-doctor:"
# It must open its line of the comment, so that prose about ignoring is not one.
_DIRECTIVE = lazy_pattern(
    rf"^[ \t#/*]*{_MARK}[ \t]*ignore(?![\w-])[ \t:=]*(\w[\w-]*(?:[ \t]*,[ \t]*\w[\w-]*)*)?",
    re.MULTILINE,
)


@fast_dataclass(frozen=False)
class Ignore:
    """One rule of one comment."""

    rule: str  # empty if the comment names none
    span: Span
    block: Block | None  # None if it is neither in a block nor right above one
    # Its block's address in each call of its module. Empty text stands for the whole root.
    nodes: list[str] = field(default_factory=list)

    def holds(self, address: str) -> bool:
        name = without_keys(address)
        return any(node in ("", name) or name.startswith(f"{node}.") for node in self.nodes)

    def covers(self, finding: Finding) -> bool:
        if self.block is None or finding.rule != self.rule:
            return False
        # A provider is to blame for findings that are filed under the objects that use it.
        blamed = finding.related if self.block.type in ("provider", "generate") else ()
        spans = (label.span for label in (finding.primary, *blamed) if not label.is_gone)
        return self.holds(finding.address.node) or any(map(self.block.span.contains, spans))


def read_ignores(root: Root) -> list[Ignore]:
    by_file: dict[str, list[Ignore]] = {}
    for node in root.tree.walk():
        for file in node.module.files:
            if file.path not in by_file:
                by_file[file.path] = list(_of_file(file))
            for ignore in by_file[file.path]:
                if ignore.block and (name := _name_of(ignore.block)):
                    ignore.nodes.append(node.prefix + name)
    for file in root.terragrunt_files:
        by_file[file.path] = list(_of_file(file))
        for ignore in by_file[file.path]:
            if ignore.block and ignore.block.type in ("terraform", "include"):
                ignore.nodes.append("")  # these are to a unit what a call is to a module
    return [ignore for ignores in by_file.values() for ignore in ignores]


def _name_of(block: Block) -> str | None:
    if block.type == "resource":
        return ".".join(block.labels)
    return ".".join((block.type, *block.labels)) if block.type in ("module", "data") else None


def _of_file(file: File) -> Iterator[Ignore]:
    for position, comment in enumerate(file.comments):
        for directive in _DIRECTIVE.finditer(comment.text) if _MARK in comment.text else ():
            block = _block_for(file, position)
            for rule in re.finditer(r"[\w-]+", directive[1] or ""):
                span = _span_in(comment, directive.start(1) + rule.start(), len(rule[0]))
                yield Ignore(rule[0], span, block)
            if not directive[1]:
                yield Ignore("", _span_in(comment, directive.start(), len(directive[0])), block)


def _block_for(file: File, position: int) -> Block | None:
    own = file.comments[position].span
    last = own.end_line
    for below in file.comments[position + 1 :]:
        if below.span.line > last + 1:
            break
        last = below.span.end_line
    blocks = (block for block in file.body.blocks if block.span.end_line >= own.line)
    block = next(blocks, None)
    return block if block and block.span.line <= last + 1 else None


def _span_in(comment: Comment, offset: int, length: int) -> Span:
    lines = comment.text[:offset].split("\n")
    line = comment.span.line + len(lines) - 1
    column = len(lines[-1]) + (1 if lines[1:] else comment.span.column)
    return Span(comment.span.path, line, column, line, column + length)
