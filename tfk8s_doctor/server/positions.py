"""From the engine's places to the protocol's, which count from 0 in the client's units."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.reader import Reader


class Positions:
    def __init__(self, texts: Mapping[Path, str], codec: PositionCodec) -> None:
        """A file that is not among the `texts` is read from disk."""
        self._texts = texts
        self._codec = codec
        self._reader = Reader()
        self._lines: dict[Path, list[str]] = {}

    def _lines_of(self, path: Path) -> list[str]:
        if path not in self._lines:
            text = self._texts.get(path)
            with suppress(InputError):
                text = self._reader.read_text(path) if text is None else text
            self._lines[path] = (text or "").split("\n")
        return self._lines[path]

    def _position(self, path: Path, line: int, column: int) -> types.Position:
        lines = self._lines_of(path)
        before = lines[line - 1][: column - 1] if line <= len(lines) else lines[-1]
        return types.Position(min(line, len(lines)) - 1, self._codec.client_num_units(before))

    def range(self, span: Span) -> types.Range:
        path = Path(span.path)
        return types.Range(self._position(path, *span[1:3]), self._position(path, *span[3:]))

    def visible(self, span: Span) -> types.Range:
        """An empty span stands for its whole line."""
        if span[3:] > span[1:3]:
            return self.range(span)
        line = "".join(self._lines_of(Path(span.path))[span.line - 1 : span.line])
        indent = len(line) - len(line.lstrip())
        return self.range(Span(span.path, span.line, indent + 1, span.line, len(line) + 1))

    def between(self, path: Path, start: int, end: int) -> types.Range:
        """Of two offsets on one line."""
        text = self._texts[path]
        line, before = text.count("\n", 0, start) + 1, text.rfind("\n", 0, start)
        return self.range(Span(str(path), line, start - before, line, end - before))

    def cursor(self, path: Path, position: types.Position) -> tuple[int, Span]:
        """As an offset, and as a place."""
        lines = self._lines_of(path)
        at = min(position.line, len(lines) - 1)
        column = units = 0
        while column < len(lines[at]) and units < position.character:
            units += self._codec.client_num_units(lines[at][column])
            column += 1
        offset = sum(map(len, lines[:at])) + at + column
        return offset, Span(str(path), at + 1, column + 1, at + 1, column + 1)
