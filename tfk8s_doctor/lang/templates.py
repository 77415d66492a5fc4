"""Joining the parts of a template into a string."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.operators import required
from tfk8s_doctor.lang.types import STRING
from tfk8s_doctor.lang.values import Opaque, String, Unknown, Value, joined, located, unknown_from
from tfk8s_doctor.model.span import LineMap, Span

LONGEST_STRING = 64 * 1024 * 1024
_DELIMITERS = tuple("-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'")


def concatenate(parts: Sequence[tuple[Value, Span]], span: Span) -> Value:
    values = [_as_text(value, where) for value, where in parts]
    known = [value.text for value in values if type(value) is String]
    if len(known) < len(values) and any(isinstance(value, Unknown) for value in values):
        return _unknown_text(values)
    if sum(map(len, known)) > LONGEST_STRING:
        raise EvalError(
            f"this string is longer than {LONGEST_STRING >> 20} MiB", span, kind="limit"
        )
    lines = _line_map(values, [where for _, where in parts]) if span.end_line > span.line else None
    sensitive = any(value.sensitive for value in values)
    if len(known) == len(values):
        return String("".join(known), lines, sensitive=sensitive, span=span)
    pieces = [
        value.text if isinstance(value, String) else value
        for value in values
        if isinstance(value, (String, Opaque))
    ]
    return located(joined(pieces, sensitive=sensitive, lines=lines), span)


def safe_prefix(text: str) -> str:
    """How a string surely starts. What follows may combine with its last letter."""
    return text if text.endswith(_DELIMITERS) else text[:-1]


def _as_text(value: Value, span: Span) -> Value:
    if isinstance(value, String):
        return value
    try:
        return required(value, STRING, "a value in a template")
    except EvalError as error:
        error.span = span
        raise


def _unknown_text(values: list[Value]) -> Unknown:
    known = list(takewhile(lambda value: isinstance(value, String), values))
    prefix = "".join(value.text for value in known if isinstance(value, String))
    following = values[len(known)]
    if isinstance(following, Unknown):
        prefix = prefix + following.prefix if following.prefix else safe_prefix(prefix)
    text = unknown_from(*values, type=STRING, not_null=True, prefix=prefix)
    # Terraform knows a longer prefix than we do, so it may well decide a test for emptiness.
    return replace(text, presumed=True) if isinstance(following, Opaque) else text


def _line_map(values: list[Value], spans: list[Span]) -> LineMap | None:
    if not spans:
        return None
    lines = [spans[0].line]
    at_line_start = True
    for value, span in zip(values, spans, strict=True):
        text = _known_text(value)
        own = _source_lines(value, span, text.count("\n") + 1)
        if at_line_start:
            lines[-1] = own[0]
        lines += own[1:]
        at_line_start = text.endswith("\n") or (at_line_start and not text.strip())
    return LineMap(spans[0].path, tuple(lines))


def _source_lines(value: Value, span: Span, count: int) -> Sequence[int]:
    nested = value.lines if isinstance(value, (String, Opaque)) else None
    if nested and nested.lines and nested.path == span.path and len(nested.lines) == count:
        return nested.lines
    if count == 1:
        return (span.line,)
    return [min(span.line + offset, span.end_line) for offset in range(count)]


def _known_text(value: Value) -> str:
    if isinstance(value, String):
        return value.text
    parts = value.parts if isinstance(value, Opaque) else ()
    return "".join(part if isinstance(part, str) else "?" for part in parts) or "?"
