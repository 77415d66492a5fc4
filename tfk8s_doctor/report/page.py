"""A page of terminal text. Users' text is never read as markup."""

from __future__ import annotations

import os
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from typing import IO, TypeAlias

from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.model.patterns import lazy_pattern

Piece: TypeAlias = str | tuple[str, str]  # text, or text and its rich style
WIDEST = 100
_FORCING_COLOUR = {"FORCE_COLOR", "TTY_COMPATIBLE"}
_GUTTER = "blue"
_CODE = lazy_pattern(r"`[^`]{1,36}`")  # a command that is short enough to keep on one line
_GLUE = "\x00"  # stands for a space while text is wrapped; printable text has none
_UNPRINTABLE = lazy_pattern(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """On one line, with nothing that a terminal or a CI runner would obey."""
    text = _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "?", text)
    return text.replace("##[", "##?").replace("##vso[", "##vso?")


class Page:
    def __init__(self, width: int = 80) -> None:
        self.width = max(40, min(width, WIDEST))
        self._lines: list[list[tuple[str, str]]] = []

    def line(self, *pieces: Piece) -> None:
        styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
        styled = [(printable(text), style) for text, style in styled]
        if "".join(text for text, _ in styled).lstrip().startswith("::"):
            styled.insert(0, ("|", ""))  # GitHub would take the line for a command
        self._lines.append(styled)

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append([])

    def prose(
        self, text: str, *, lead: Piece = "", indent: int = 0, hang: int | None = None
    ) -> None:
        """A wrapped paragraph. Later lines are indented by `hang`, or like the first."""
        opening = lead if isinstance(lead, str) else lead[0]
        lines = textwrap.wrap(
            _CODE.sub(lambda code: code[0].replace(" ", _GLUE), printable(text)),
            self.width,
            initial_indent=" " * (indent + len(opening)),
            subsequent_indent=" " * (indent if hang is None else hang),
            break_long_words=False,
            break_on_hyphens=False,
        )
        lines = [line.replace(_GLUE, " ") for line in lines]
        self.line(" " * indent, lead, lines[0].lstrip() if lines else "")
        for line in lines[1:]:
            self.line(line)

    def code(self, text: str, indent: int) -> None:
        for line in text.rstrip("\n").split("\n"):
            self.line((" " * indent + line if line else "", "green"))

    def command(self, words: Sequence[str], indent: int) -> None:
        """Shell words, on one line if they fit, and otherwise one to a line."""
        fits = indent + len(" ".join(words)) <= self.width
        self.code((" " if fits else " \\\n  ").join(words), indent)

    def sources(
        self, primary: Label | None, related: Iterable[Label] = (), style: str = "red"
    ) -> None:
        labels = [*([primary] if primary else []), *related]
        digits = max((len(str(label.span.line)) for label in labels), default=1)
        margin, previous = " " * (digits + 2), None
        for label in labels:
            span = label.span
            if previous is None or previous.span.path != span.path or label.source is None:
                self.line((f"{margin[1:]}--> ", _GUTTER), f"{span.path}:{span.line}:{span.column}")
                previous = None
            repeated = previous is not None and previous.span.line == span.line
            self._source(
                label, digits, repeated, ("^", style) if label is primary else ("-", "cyan")
            )
            previous = label

    def _source(self, label: Label, digits: int, repeated: bool, marker: tuple[str, str]) -> None:
        if label.source is None and not label.text:
            return
        gutter = (" " * (digits + 2) + " | ", _GUTTER)
        room = self.width - len(gutter[0])
        start, marks = 0, ""
        if label.source is not None:
            text, start, length = _cropped(label, label.source, room)
            if not repeated or len(label.source) > room:
                self.line((f"  {label.span.line:>{digits}} | ", _GUTTER), text)
            start, length = _cells(text[:start]), _cells(text[start : start + length])
            marks = " " * start + marker[0] * max(1, length)
        if len(marks) + 1 + len(label.text) <= room:
            self.line(
                gutter, (f"{marks} {label.text}".rstrip() if marks else label.text, marker[1])
            )
            return
        if marks:
            self.line(gutter, (marks, marker[1]))
        start = max(0, min(start, room - len(label.text)))
        for line in textwrap.wrap(label.text, room, break_long_words=False, break_on_hyphens=False):
            self.line(gutter, (" " * start + line, marker[1]))

    def plain(self) -> str:
        return "".join("".join(text for text, _ in line).rstrip() + "\n" for line in self._lines)

    def show(self, stream: IO[str]) -> None:
        if not stream.isatty() and not os.environ.keys() & _FORCING_COLOUR:
            stream.write(self.plain())  # without the time that it takes to import rich
            return
        from rich.console import Console
        from rich.text import Text

        console = Console(file=stream, highlight=False, soft_wrap=True)
        if console.color_system is None or console.no_color:
            stream.write(self.plain())
            return
        console.print(Text("\n").join(Text.assemble(*line) for line in self._lines))


def _cells(text: str) -> int:
    """The columns that a terminal gives to text."""
    spacing = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)


def _cropped(label: Label, source: str, room: int) -> tuple[str, int, int]:
    """The part of a line that fits, and where the span starts in it and how long it is there."""
    span = label.span
    start = min(span.column - 1, len(source))
    end = span.end_column - 1 if span.end_line == span.line else len(source)
    if end <= start:  # only the line is known
        start, end = max(start, len(source) - len(source.lstrip())), len(source)
    if len(source) > room and (indent := min(start, len(source) - len(source.lstrip()))):
        source, start, end = source[indent:], start - indent, end - indent
    if len(source) > room:
        cut = max(0, min(start - 12, end - room + 3, len(source) - room))
        source = ("..." + source[cut + 3 :]) if cut else source
        start, end = start - cut, end - cut
        source = source[: room - 3] + "..." if len(source) > room else source
    return source, start, max(1, min(end, len(source)) - start)
