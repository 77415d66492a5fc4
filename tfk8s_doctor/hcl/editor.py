"""Collects changes to the blocks of a parsed file."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from pathlib import Path

from tfk8s_doctor.hcl.layout import formatted
from tfk8s_doctor.hcl.source import COMMA, Source, Splice
from tfk8s_doctor.hcl.syntax import Block, File
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.reader import Reader


class Editor(Source):
    def __init__(self, file: File, reader: Reader) -> None:
        super().__init__(Path(file.path), reader.read_bytes(Path(file.path)))
        self.file = file
        self._comments = sorted(self.extent(comment.span) for comment in file.comments)
        self._edits: list[Splice] = []
        self._cuts: list[tuple[int, int]] = []  # whole lines

    @property
    def changed(self) -> bool:
        return bool(self._edits or self._cuts)

    def source(self, span: Span) -> str:
        return self.text[slice(*self.extent(span))]

    def comment_at(self, offset: int) -> tuple[int, int] | None:
        position = bisect_right(self._comments, (offset, len(self.text) + 1)) - 1
        found = self._comments[position] if position >= 0 else None
        return found if found and offset < found[1] else None

    def splice(self, start: int, end: int, text: str) -> None:
        self._edits.append(Splice(start, end, text))

    def replace(self, span: Span, text: str) -> None:
        self.splice(*self.extent(span), text)

    def replace_expression(self, span: Span, text: str) -> None:
        """A span takes in parentheses and a lone interpolation, which an object's key needs."""
        old = self.source(span)
        if old.startswith('"${'):
            text = f'"${{{text}}}"'
        elif old.startswith("("):
            text = f"({text})"
        self.replace(span, text)

    def wrap(self, span: Span, before: str, after: str) -> None:
        start, end = self.extent(span)
        # The marker that ends a heredoc must stand alone on its line.
        is_heredoc = self.text.startswith("<<", start)
        self.splice(start, start, before)
        self.splice(end, end, f"\n{after}" if is_heredoc else after)

    def remove(self, span: Span) -> None:
        """Unlike `removal`, with the comments above it and beside it, if it has its lines alone."""
        start, end = self.extent(span)
        comma = COMMA.match(self.text, end)
        first, last = self._line_start(start), self._skip_comments(comma.end() if comma else end)
        if self.text[first:start].strip() or self.text[last : last + 1] not in ("\n", ""):
            self._edits.append(self._removal_within_line(start, end))
            return
        while first and (comment := self._comment_ending_line(first - 1)):
            first = self._line_start(comment[0])
        self._cuts.append((first, min(last + 1, len(self.text))))

    def append(self, block: Block, pairs: Iterable[tuple[str, str]]) -> None:
        """Adds arguments at the end of a block, in a group of their own."""
        start, end = self.extent(block.span)
        indent = " " * (block.span.column - 1)
        added = arguments_text(pairs, f"{indent}  ")
        gap = "\n" if block.body.attributes or block.body.blocks else ""
        last_line = self._line_start(end - 1)
        if last_line > start:
            self.splice(last_line, last_line, gap + added)
            return
        opening = self.text.index("{", self.extent(block.header)[1]) + 1
        inner = self.text[opening : end - 1]
        if inner.strip():
            self.splice(opening, end - 1 - len(inner.lstrip()), f"\n{indent}  ")
        self.splice(opening + len(inner.rstrip()), end - 1, f"\n{gap}{added}{indent}")

    def encoded(self) -> bytes:
        cuts = [Splice(start, end, "") for start, end in self._merged_cuts()]
        edited = self.edited([*self._edits, *cuts])
        return self.tidied(edited) if self.changed else edited

    def _merged_cuts(self) -> list[tuple[int, int]]:
        """Each takes one of the blank lines around it along."""
        text, merged = self.text, list[tuple[int, int]]()
        for start, end in sorted(self._cuts):
            if merged and not text[merged[-1][1] : start].strip():
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((start, end))
        widened = []
        for start, end in merged:
            after_gap = text.endswith("\n\n", 0, start)
            if start == 0 or after_gap or text.endswith("{\n", 0, start):
                while text.startswith("\n", end):
                    end += 1
            is_last = re.compile(r"[ \t]*(}|\Z)").match(text, end)
            widened.append((start - 1 if after_gap and is_last else start, end))
        return widened

    def _skip_comments(self, offset: int) -> int:
        while True:
            while self.text[offset : offset + 1] in (" ", "\t"):
                offset += 1
            comment = self.comment_at(offset)
            if comment is None or self.text[offset] == "\n":
                return offset
            offset = comment[0] + len(self.text[slice(*comment)].rstrip("\n"))

    def _comment_ending_line(self, newline: int) -> tuple[int, int] | None:
        line = self.text[self._line_start(newline) : newline]
        comment = self.comment_at(newline - 1 - (len(line) - len(line.rstrip()))) if line else None
        alone = comment and not self.text[self._line_start(comment[0]) : comment[0]].strip()
        return comment if alone else None


def arguments_text(pairs: Iterable[tuple[str, str]], margin: str = "  ") -> str:
    """As `terraform fmt` sets them."""
    return "\n".join(formatted("".join(f"{name} = {value}\n" for name, value in pairs), margin))


def block_text(header: str, pairs: Iterable[tuple[str, str]]) -> str:
    return f"{header} {{\n{arguments_text(pairs)}}}\n"


def unused_name(wanted: str, taken: set[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    taken.add(name)
    return name
