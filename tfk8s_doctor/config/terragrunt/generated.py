"""Parses what a `generate` block writes, with spans that point back at the block's lines."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.json_blocks import parse_json_file
from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.lang.values import Opaque, String, Value
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.reader import Reader

_STAND_IN = re.compile(r"(terragrunt_value_\d+_)")


def parse_generated(
    contents: String | Opaque, path: Path, block: Span, inputs: dict[str, Value], reader: Reader
) -> syntax.File:
    """Each opaque piece becomes a variable of its own, whose value is added to `inputs`."""
    pieces, names = [], []
    for part in contents.parts if isinstance(contents, Opaque) else (contents.text,):
        if isinstance(part, Opaque):
            names.append(name := f"terragrunt_value_{len(inputs)}_")
            inputs[name] = part
        pieces.append(part if isinstance(part, str) else names[-1])
    text = "".join(pieces).replace("\r\n", "\n")

    def parsed() -> syntax.Body:
        mover = _SpanMapper(text, contents, contents.span or block, reader)
        parse = parse_json_file if path.suffix == ".json" else parse_file
        try:
            moved: syntax.Body = mover.moved(parse(text, str(path)).body)
        except InputError as error:
            where = mover.span(error.span) if error.span else block
            raise InputError(f"in the generated {path.name}: {error.message}", where) from None
        return moved

    # Most units generate the same files, from a file that they all include.
    body = reader.decoded((path.suffix, text, contents.lines, contents.span or block), parsed)
    empty = syntax.Body({}, ())
    variables = (syntax.Block("variable", (name,), empty, block, block) for name in names)
    # Its comments are left out: an ignore belongs on the `generate` block.
    return syntax.File(str(path), body._replace(blocks=(*body.blocks, *variables)), ())


class _SpanMapper:
    def __init__(self, text: str, contents: String | Opaque, written: Span, reader: Reader) -> None:
        self._generated = text.split("\n")
        self._map = contents.lines
        self._written = written
        self._source = reader.read_text(Path(self._map.path)).split("\n") if self._map else []

    def span(self, span: Span) -> Span:
        if self._map is None:
            return self._written
        line, shift = self._line(span.line)
        end_line, end_shift = self._line(span.end_line)
        if shift is not None and end_shift is not None:
            columns = span.column + shift, span.end_column + end_shift
        else:
            columns = _indent(self._source[line - 1]) + 1, len(self._source[end_line - 1]) + 1
        return Span(self._map.path, line, columns[0], max(line, end_line), columns[1])

    def _line(self, number: int) -> tuple[int, int | None]:
        """The source line, and how far its text was shifted. None if it was changed."""
        assert self._map is not None
        line = min(self._map.span(number).line, len(self._source))
        source, generated = self._source[line - 1], "".join(self._generated[number - 1 : number])
        same = source.strip() == generated.strip()
        return line, _indent(source) - _indent(generated) if same else None

    def moved(self, node: Any) -> Any:
        if isinstance(node, Span):
            return self.span(node)
        if isinstance(node, syntax.Name) and _STAND_IN.search(node.name):
            return _with_variables(node.name, self.span(node.span))
        if isinstance(node, syntax.Literal) and _STAND_IN.search(str(node.value)):
            return _with_variables(str(node.value), self.span(node.span))
        if isinstance(node, dict):
            return {name: self.moved(item) for name, item in node.items()}
        if not isinstance(node, tuple):
            return node
        items = map(self.moved, node)
        return tuple(items) if type(node) is tuple else type(node)(*items)


def _with_variables(text: str, span: Span) -> syntax.Expression:
    parts: list[syntax.Expression] = [
        syntax.GetAttr(syntax.Name("var", span), piece, span)
        if _STAND_IN.fullmatch(piece)
        else syntax.Literal(piece, span)
        for piece in _STAND_IN.split(text)
        if piece
    ]
    return syntax.Template(tuple(parts), span) if parts[1:] else parts[0]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
