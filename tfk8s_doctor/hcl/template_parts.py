"""A template's flat run of text, interpolations and directives, as a tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from tfk8s_doctor.hcl.literals import normalized
from tfk8s_doctor.hcl.syntax import Conditional, Expression, Literal, Template, TemplateFor
from tfk8s_doctor.hcl.tokens import DEEPEST_NESTING, too_deep
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span


class Marker(NamedTuple):
    """A `${ }`, whose keyword is empty, or a `%{ }`."""

    keyword: str
    names: tuple[str, ...]
    expression: Any  # None after else, endif and endfor
    strips_before: bool
    strips_after: bool
    span: Span


class Text(NamedTuple):
    """`~` and indentation work on lines, except between quotes, where the text is one piece."""

    lines: list[str]
    span: Span


def split_lines(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [f"{line}\n" for line in whole] + ([rest] if rest else [])


def assemble(pieces: Sequence[Text | Marker], indented: bool, span: Span) -> Template:
    _strip(pieces)
    if indented:
        _dedent(pieces)
    parts, closer = _parts(iter(pieces), 0)
    if closer:
        raise InputError(f'this "{closer.keyword}" has no directive to close', closer.span)
    return Template(parts, span)


def _strip(pieces: Sequence[Text | Marker]) -> None:
    for before, after in pairwise(pieces):
        if isinstance(before, Text) and isinstance(after, Marker) and after.strips_before:
            before.lines[-1] = before.lines[-1].rstrip()
        if isinstance(after, Text) and isinstance(before, Marker) and before.strips_after:
            after.lines[0] = after.lines[0].lstrip()


def _dedent(pieces: Sequence[Text | Marker]) -> None:
    """As in Terraform, this follows `~`: a line whose newline was stripped starts no new one."""
    starts: list[tuple[list[str], int]] = []
    at_line_start = True
    for piece in pieces:
        if isinstance(piece, Marker):
            if at_line_start:
                return
            continue
        for number, line in enumerate(piece.lines):
            if at_line_start and not (line.isspace() and line.endswith("\n")):
                starts.append((piece.lines, number))
            at_line_start = line.endswith("\n")
    indent = min((len(lines[at]) - len(lines[at].lstrip()) for lines, at in starts), default=0)
    for lines, number in starts:
        lines[number] = lines[number][indent:]


def _parts(
    pieces: Iterator[Text | Marker], depth: int
) -> tuple[tuple[Expression, ...], Marker | None]:
    """The parts up to the next else, endif or endfor, and that marker."""
    parts: list[Expression] = []
    for piece in pieces:
        if isinstance(piece, Text):
            if text := "".join(piece.lines):
                parts.append(Literal(normalized(text), _remaining_span(piece)))
        elif not piece.keyword:
            parts.append(piece.expression)
        elif piece.keyword in ("if", "for"):
            parts.append(_directive(piece, pieces, depth + 1))
        else:
            return tuple(parts), piece
    return tuple(parts), None


def _remaining_span(text: Text) -> Span:
    if text.lines[0] or text.span.line == text.span.end_line:
        return text.span
    return text.span._replace(line=text.span.line + 1, column=1)


def _directive(opener: Marker, pieces: Iterator[Text | Marker], depth: int) -> Expression:
    if depth > DEEPEST_NESTING:
        raise too_deep(opener.span)
    parts, closer = _parts(pieces, depth)
    body = Template(parts, opener.span.to((closer or opener).span))
    otherwise = Template((), (closer or opener).span)
    if opener.keyword == "if" and closer and closer.keyword == "else":
        parts, closer = _parts(pieces, depth)
        otherwise = Template(parts, otherwise.span.to((closer or opener).span))
    if closer is None:
        raise InputError(f'this "{opener.keyword}" has no "end{opener.keyword}"', opener.span)
    if closer.keyword != f"end{opener.keyword}":
        message = f'expected "end{opener.keyword}", but found "{closer.keyword}"'
        raise InputError(message, closer.span)
    span = opener.span.to(closer.span)
    if opener.keyword == "if":
        return Conditional(opener.expression, body, otherwise, span)
    key_name = opener.names[0] if len(opener.names) == 2 else None
    return TemplateFor(key_name, opener.names[-1], opener.expression, body, span)
