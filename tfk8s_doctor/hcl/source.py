"""A file of the user's, and changes to it by offset."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from tfk8s_doctor.hcl.layout import tidied
from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.hcl.syntax import Expression, ObjectOf
from tfk8s_doctor.hcl.walk import children, expressions_in
from tfk8s_doctor.model.edits import Edit, Kept
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.reader import source_text

_HCL = (".tf", ".tofu", ".tfvars", ".hcl")
_INDENT = re.compile(r"[ \t]*")
_REST_OF_LINE = re.compile(r"[ \t]*,?[ \t]*(?P<comment>(?:#|//).*)?(?:\n|\Z)")
COMMA = re.compile(r"[ \t]*,[ \t]*")


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class ObjectEntry(NamedTuple):
    """A key and value of an HCL object literal."""

    key: Expression
    value: Expression


class Source:
    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path
        self.content = content
        self.text = source_text(content, str(path))
        self.is_hcl = path.suffix in _HCL
        self._starts = [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def extent(self, span: Span) -> tuple[int, int]:
        return self._offset(span.line, span.column), self._offset(span.end_line, span.end_column)

    def _offset(self, line: int, column: int) -> int:
        return min(self._starts[min(line, len(self._starts)) - 1] + column - 1, len(self.text))

    def _line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def span(self, splice: Splice) -> Span:
        first, last = (bisect_right(self._starts, at) for at in splice[:2])
        columns = splice.start - self._starts[first - 1], splice.end - self._starts[last - 1]
        return Span(str(self.path), first, columns[0] + 1, last, columns[1] + 1)

    def line(self, number: int) -> tuple[int, str]:
        """Its offset, and its text. Empty beyond the end."""
        start, end = self._offset(number, 1), self._offset(number + 1, 1)
        return start, self.text[start:end].removesuffix("\n")

    @property
    def line_count(self) -> int:
        return len(self._starts) - 1

    @cached_property
    def entries(self) -> dict[tuple[int, ...], list[ObjectEntry]]:
        """By the place of the object, and by that of each value."""
        index: dict[tuple[int, ...], list[ObjectEntry]] = {}
        pending = list(expressions_in(parse_file(self.text, "").body)) if self.is_hcl else []
        while pending:
            pending += children(node := pending.pop())
            for key, value in node.items if isinstance(node, ObjectOf) else ():
                for place in (node.span, value.span):
                    index.setdefault(place[1:], []).append(ObjectEntry(key, value))
        return index

    def splices(self, edit: Edit) -> Iterator[Splice]:
        """What the edit keeps in its place is no part of any."""
        start, end = self.extent(edit.span)
        if not edit.text:
            yield self.removal(start, end)
            return
        indent = _INDENT.match(self.line(edit.span.line)[1])
        margin, pending, closes = "\n" + (indent[0] if indent else ""), "", ""
        for part in edit.text:
            if not isinstance(part, Kept):
                pending, closes = pending + (closes + part).replace("\n", margin), ""
                continue
            first, last = self.extent(part.span)
            if pending.endswith(("[", " ")):
                first = last - len(self.text[first:last].lstrip(" \t"))
            if start <= first and last <= end:
                yield Splice(start, first, pending)
                start, pending = last, ""
            else:
                pending += self.text[first:last]
            # The marker that ends a heredoc must stand alone on its line.
            closes = "\n" if self.text.startswith("<<", first) else ""
        yield Splice(start, end, pending)

    def removal(self, start: int, end: int) -> Splice:
        """With its comma, and its lines if it has them to itself. A comment stays."""
        first, rest = self._line_start(start), _REST_OF_LINE.match(self.text, end)
        if rest and not self.text[first:start].strip():
            if rest["comment"]:
                return Splice(start, rest.start("comment"), "")
            is_last = self.text[rest.end() : rest.end() + 80].lstrip(" \t")[:1] in ("\n", "}", "")
            return Splice(
                first - (is_last and self.text.endswith("\n\n", 0, first)), rest.end(), ""
            )
        return self._removal_within_line(start, end)

    def _removal_within_line(self, start: int, end: int) -> Splice:
        if comma := COMMA.match(self.text, end):
            return Splice(start, comma.end(), "")
        first = self._line_start(start)
        before = self.text[first:start].rstrip(" \t")
        after = _INDENT.match(self.text, end)
        if before.endswith("{") and after and self.text.startswith("}", after.end()):
            end = after.end()
        return Splice(first + len(before.removesuffix(",")), end, "")

    def spliced(self, splices: Iterable[Splice]) -> str:
        """A splice inside a stretch that another replaces is dropped."""
        # At one place, insertions come first, and then the splice that reaches furthest.
        ordered = sorted(splices, key=lambda one: (one.start, one.start != one.end, -one.end))
        pieces, position = [], 0
        for start, end, text in ordered:
            if start >= position:
                pieces += [self.text[position:start], text]
                position = end
            elif not text:
                position = max(position, end)
        return "".join(pieces) + self.text[position:]

    def edited(self, splices: Iterable[Splice]) -> bytes:
        return self._saved(self.spliced(splices))

    def tidied(self, edited: bytes) -> bytes:
        """What the edits have put out of line is aligned again."""
        text = source_text(edited, str(self.path))
        return self._saved(tidied(text, self.text)) if self.is_hcl else edited

    def _saved(self, text: str) -> bytes:
        mark = codecs.BOM_UTF8 if self.content.startswith(codecs.BOM_UTF8) else b""
        return mark + self._with_line_ends(text).encode()

    def _with_line_ends(self, text: str) -> str:
        raw = self.content.removeprefix(codecs.BOM_UTF8).decode()
        if (count := raw.count("\r\n")) in (0, raw.count("\n")):
            return text.replace("\n", "\r\n") if count else text
        old, new = (re.findall(r".*\n|.+", one) for one in (raw, text))
        plain = [line.replace("\r\n", "\n") for line in old]
        usual = "\r\n" if count * 2 > raw.count("\n") else "\n"
        return "".join(
            "".join(old[a:b]) if tag == "equal" else "".join(new[c:d]).replace("\n", usual)
            for tag, a, b, c, d in SequenceMatcher(None, plain, new).get_opcodes()
        )
