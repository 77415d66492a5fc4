"""JSON to values and back."""

import json
import re

from tfk8s_doctor.lang.codecs.size import refuse_too_long
from tfk8s_doctor.lang.codecs.tokens import TOKEN, Encoded, Tokens, encoded
from tfk8s_doctor.lang.convert import convert, to_text
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.types import NUMBER
from tfk8s_doctor.lang.values import (
    Bool,
    Map,
    Null,
    Number,
    Opaque,
    Seq,
    String,
    Value,
    located,
    marked,
)
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.span import Span

DEEPEST_NESTING = 128
_LEXEME = lazy_pattern(
    r'[ \t\r\n]*+(?:(?P<string>"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4}|(?!))*+")'
    r"|(?P<number>-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<word>true|false|null)|(?P<token>{TOKEN.pattern})|(?P<mark>.|\Z))",
    re.DOTALL,
)
_SURROGATE = lazy_pattern(r"[\ud800-\udfff]")
_UNSAFE_IN_HTML = lazy_pattern(r"[<>&\u2028\u2029]")


def decode(text: String | Opaque) -> Value | None:
    """None if opaque parts hide the shape."""
    if isinstance(text, Opaque) and not text.parts and not isinstance(text.identity, Encoded):
        return None
    try:
        return marked(_JsonDecoder(text).document(), text.sensitive)
    except EvalError:
        if isinstance(text, Opaque):
            return None
        raise


def encode(value: Value) -> String | Opaque:
    """The value must hold no unknown."""
    tokens = Tokens()
    return tokens.reveal(_written(value, tokens))


def quote(text: str) -> str:
    written = json.dumps(text, ensure_ascii=False)
    return _UNSAFE_IN_HTML.sub(lambda match: f"\\u{ord(match[0]):04x}", written)


def _written(value: Value, tokens: Tokens) -> str:
    match value:
        case String():
            return quote(value.text)
        case Number() | Bool():
            return to_text(value)
        case Seq():
            return f"[{','.join(_written(item, tokens) for item in value.items)}]"
        case Map():
            entries = value.entries
            rows = (f"{quote(key)}:{_written(entries[key], tokens)}" for key in sorted(entries))
            return f"{{{','.join(rows)}}}"
        case Opaque():
            return tokens.hide(encoded("json", value))
    return "null"


class _JsonDecoder:
    def __init__(self, text: String | Opaque) -> None:
        self._tokens = Tokens(text)
        self._source = self._tokens.hide(text)
        refuse_too_long(self._source)
        self._lines = text.lines
        self._lexemes = _LEXEME.finditer(self._source)
        self._kind = self._text = ""
        self._start = self._line_start = 0
        self._line = 1
        self._advance()

    def document(self) -> Value:
        value = self._value(1)
        if self._text:
            raise self._failure("something follows its value")
        return value

    def _advance(self) -> None:
        match = next(self._lexemes)
        self._kind = match.lastgroup or "mark"
        self._text, self._start = match[self._kind], match.start(self._kind)
        if breaks := self._source.count("\n", match.start(), self._start):
            self._line += breaks
            self._line_start = self._source.rfind("\n", match.start(), self._start) + 1

    def _take(self, mark: str) -> bool:
        if self._text != mark:
            return False
        self._advance()
        return True

    def _expect(self, mark: str) -> None:
        if not self._take(mark):
            raise self._failure(f"expected {mark}")

    def _span(self) -> Span | None:
        column = self._start - self._line_start + 1
        return self._lines and self._lines.span(self._line, column, column + len(self._text))

    def _failure(self, problem: str) -> EvalError:
        if self._source.startswith("\ufeff"):
            problem = "it starts with a byte-order mark"
        message = f"this JSON does not parse: {problem}"
        return EvalError(message, kind="bad-document", source=self._span())

    def _value(self, depth: int) -> Value:
        span = self._span()
        if depth > DEEPEST_NESTING:
            raise EvalError(f"this JSON nests more than {DEEPEST_NESTING} deep", kind="limit")
        if self._take("{"):
            return self._object(depth, span)
        if self._take("["):
            items: list[Value] = []
            while not self._take("]"):
                if items:
                    self._expect(",")
                items.append(self._value(depth + 1))
            return Seq(tuple(items), span=span)
        value = self._scalar()
        self._advance()
        return located(value, span) if span else value

    def _object(self, depth: int, span: Span | None) -> Value:
        rows: list[tuple[Value, Value]] = []
        while not self._take("}"):
            if rows:
                self._expect(",")
            if self._kind != "string":
                raise self._failure("expected a quoted key")
            key = self._value(depth)
            self._expect(":")
            rows.append((key, self._value(depth + 1)))
        entries = {key.text: item for key, item in rows if isinstance(key, String)}
        if any(isinstance(key, Opaque) for key, _ in rows):
            return self._tokens.partial(entries, span)
        return Map(entries, span=span)

    def _scalar(self) -> Value:
        text = self._text
        if self._kind == "string":
            content = _SURROGATE.sub("\ufffd", json.loads(text)) if "\\" in text else text[1:-1]
            return self._tokens.reveal(content)
        if self._kind == "number":
            return convert(String(text), NUMBER)
        if self._kind == "word":
            return Null() if text == "null" else Bool(text == "true")
        if self._kind == "token" and self._tokens.found_in(text):
            return self._tokens.reveal_unquoted(text)
        raise self._failure("expected a value")
