"""Functions on regular expressions."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import regex

from tfk8s_doctor.lang.budget import MOST_STEPS
from tfk8s_doctor.lang.codecs.yaml import excerpt
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions import re2
from tfk8s_doctor.lang.functions.registry import (
    Uncomputable,
    blocked,
    first_gap,
    function,
    limit_items,
    limit_length,
)
from tfk8s_doctor.lang.types import DYNAMIC, STRING, TupleType, Type, list_of, object_of
from tfk8s_doctor.lang.values import Map, Null, Seq, String, Value
from tfk8s_doctor.model.fast_tuple import NamedTuple

# RE2 never backtracks, but the engine that stands in for it does.
MOST_SECONDS = 1.0
MOST_TIMEOUTS = 4  # that many use up a plan's budget
_REFERENCE = re.compile(r"\$(?:(\$)|\{(\w+)\}|(\w+))")


class _Pattern(NamedTuple):
    compiled: Any
    names: list[str]

    def matches(self, text: str) -> Iterator[Any]:
        """As in RE2, an empty match counts only where no other starts or ends."""
        end, was_empty = -1, False
        try:
            for count, match in enumerate(self.compiled.finditer(text, timeout=MOST_SECONDS)):
                limit_items(count)
                if match.start() == end and was_empty:
                    raise Uncomputable("has a pattern whose empty matches RE2 treats differently")
                if match.end() != end:
                    yield match
                end, was_empty = match.end(), match.start() == match.end()
        except (TimeoutError, MemoryError):
            reason = f"takes more than {MOST_SECONDS:g} s to match"
            raise Uncomputable(reason, steps=MOST_STEPS // MOST_TIMEOUTS) from None

    @property
    def result_type(self) -> Type:
        if any(self.names) and not all(self.names):
            raise EvalError("a pattern cannot have both named and unnamed groups")
        if any(self.names):
            return object_of(dict.fromkeys(self.names, STRING))
        return TupleType((STRING,) * len(self.names)) if self.names else STRING

    def result(self, match: Any, text: String) -> Value:
        groups = [_captured(match, at, text) for at in range(len(self.names) + 1)]
        if any(self.names):
            return Map(dict(zip(self.names, groups[1:], strict=True)))
        return Seq(tuple(groups[1:])) if self.names else groups[0]


def _captured(match: Any, group: int, text: String) -> Value:
    piece = match[group]
    if piece is None:
        return Null(STRING)
    if text.lines is None or "\n" not in piece:
        return String(piece)
    return String(piece, excerpt(text.lines, text.text.count("\n", 0, match.start(group)), piece))


@lru_cache(maxsize=256)
def _compile(pattern: str) -> _Pattern:
    translated, names = re2.translate(pattern)
    try:
        return _Pattern(regex.compile(translated, regex.V1), names)
    except regex.error:
        raise re2.invalid() from None


def _result_type(pattern: Value) -> Type:
    return _compile(pattern.text).result_type if isinstance(pattern, String) else DYNAMIC


@function("regex", STRING, STRING, copes="all")
def regex_(pattern: Value, text: Value) -> Value:
    result_type = _result_type(pattern)
    if gap := first_gap(pattern, text):
        return blocked("regex", gap, pattern, text, type=result_type)
    assert isinstance(pattern, String) and isinstance(text, String)
    compiled = _compile(pattern.text)
    for match in compiled.matches(text.text):
        return compiled.result(match, text)
    raise EvalError("the pattern does not match the string")


@function("regexall", STRING, STRING, copes="all")
def regexall(pattern: Value, text: Value) -> Value:
    element = _result_type(pattern)
    if gap := first_gap(pattern, text):
        return blocked("regexall", gap, pattern, text, type=list_of(element))
    assert isinstance(pattern, String) and isinstance(text, String)
    compiled = _compile(pattern.text)
    found = tuple(compiled.result(match, text) for match in compiled.matches(text.text))
    return Seq(found, "list", element)


def substituted(pattern: str, text: str, template: str) -> str:
    """`replace` with a pattern between slashes."""
    compiled = _compile(pattern)
    groups = {str(at): at for at in range(len(compiled.names) + 1)}
    groups |= {name: at for at, name in enumerate(compiled.names, 1) if name}
    pieces: list[str] = []
    end = size = 0
    for match in compiled.matches(text):
        pieces += text[end : match.start()], _expanded(template, match, groups)
        end = match.end()
        limit_length(size := size + len(pieces[-1]))
    return "".join(pieces) + text[end:]


def _expanded(template: str, match: Any, groups: dict[str, int]) -> str:
    def captured(reference: re.Match[str]) -> str:
        name = reference[2] or reference[3]
        return reference[1] or (name in groups and match[groups[name]]) or ""

    limit_length(template.count("$") * len(match[0]))
    return _REFERENCE.sub(captured, template)
