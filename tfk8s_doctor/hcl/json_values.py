"""JSON text to constant expressions. The standard parser keeps no positions or repeated keys."""

from __future__ import annotations

import json
import re
from itertools import islice

from tfk8s_doctor.hcl.literals import normalized, number_value
from tfk8s_doctor.hcl.syntax import Expression, Literal, ObjectOf, TupleOf
from tfk8s_doctor.hcl.tokens import DEEPEST_NESTING, MOST_TOKENS, too_deep, too_long
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.span import Span

_TOKEN = lazy_pattern(
    r"""[ \t\r\n]*+(
      "(?:[^"\\\n]++|\\.|(?!))*+"
    | -?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?
    | true | false | null | . | \Z
    )""",
    re.VERBOSE,
)
_CONSTANTS = {"true": True, "false": False, "null": None}


def read_json(text: str, path: str) -> Expression:
    return _JsonParser(text.removeprefix("\ufeff"), path).document()


class _JsonParser:
    def __init__(self, text: str, path: str) -> None:
        self._text = text
        self._matches = islice(_TOKEN.finditer(text), MOST_TOKENS)
        self._margin = -1
        self._token = ""
        self._span = Span(path)
        self._take()

    def document(self) -> Expression:
        value = self._value(0)
        if self._token:
            raise self._expected("the end of the file")
        return value

    def _take(self) -> Span:
        """Move to the next token, and give the span of the one left behind."""
        taken = self._span
        match = next(self._matches, None)
        if match is None:
            raise too_long(taken)
        start, end = match.span(1)
        line = taken.line + self._text.count("\n", match.start(), start)
        if line > taken.line:
            self._margin = self._text.rindex("\n", 0, start)
        self._token = match[1]
        self._span = Span(taken.path, line, start - self._margin, line, end - self._margin)
        return taken

    def _expected(self, what: str) -> InputError:
        if self._token in ("/", "#"):
            return InputError('JSON has no comments; use a key named "//"', self._span)
        if self._token == '"':
            return InputError("this string is not closed before the end of its line", self._span)
        return InputError(f"this is not valid JSON: expected {what}", self._span)

    def _value(self, depth: int) -> Expression:
        token = self._token
        if depth > DEEPEST_NESTING:
            raise too_deep(self._span)
        if token == "{":
            return self._object(depth + 1)
        if token == "[":
            return self._array(depth + 1)
        if token in _CONSTANTS:
            return Literal(_CONSTANTS[token], self._take())
        if token.isascii() and token[-1:].isdigit():
            return Literal(number_value(token, self._span), self._take())
        return self._string("a value")

    def _string(self, what: str) -> Literal:
        if len(self._token) < 2 or self._token[0] != '"':
            raise self._expected(what)
        try:
            text: str = json.loads(self._token)
        except ValueError:
            message = "this string holds a control character or an escape that JSON lacks"
            raise InputError(message, self._span) from None
        if not text.isascii():  # half a surrogate pair could not be printed
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return Literal(normalized(text), self._take())

    def _array(self, depth: int) -> TupleOf:
        start = self._take()
        items: list[Expression] = []
        while self._token != "]":
            if items:
                self._skip(",", '"," or "]"')
            items.append(self._value(depth))
        return TupleOf(tuple(items), start.to(self._take()))

    def _object(self, depth: int) -> ObjectOf:
        start = self._take()
        items: list[tuple[Expression, Expression]] = []
        while self._token != "}":
            if items:
                self._skip(",", '"," or "}"')
            key = self._string("a key in double quotes")
            self._skip(":", '":"')
            items.append((key, self._value(depth)))
        return ObjectOf(tuple(items), start.to(self._take()))

    def _skip(self, token: str, what: str) -> None:
        if self._token != token:
            raise self._expected(what)
        self._take()
