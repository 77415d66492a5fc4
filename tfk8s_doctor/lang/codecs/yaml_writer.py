"""Values to YAML, character for character as `yamlencode` writes it."""

import re
from collections.abc import Iterator

from tfk8s_doctor.lang.codecs.tokens import Tokens, encoded
from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.values import Bool, Map, Number, Opaque, Seq, String, Value

_WIDTH = 80
_LONGEST_SIMPLE_KEY = 128
_UNPRINTABLE = r"[^\n\x20-\x7e\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]"
_NEEDS_QUOTES = re.compile(rf"{_UNPRINTABLE}|[\u2028\u2029]| \n| \Z")
_NEEDS_ESCAPE = re.compile(rf'{_UNPRINTABLE}|[\n"\\\u2028\u2029]')
_ESCAPES = dict(zip('\0\a\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029', '0abtnvfre"\\NLP', strict=True))


def encode(value: Value) -> String | Opaque:
    """The value must hold no unknown."""
    if isinstance(value, Opaque):
        return encoded("yaml", value)
    tokens = Tokens()
    text = "".join(_Writer(tokens).node(value, 0, 0))
    ending = "" if isinstance(value, (String, Seq, Map)) else "...\n"
    return tokens.reveal(text + ending)


class _Writer:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    def node(self, value: Value, indent: int, column: int) -> Iterator[str]:
        """Starts where the line already stands, and ends with a line break."""
        if isinstance(value, Map) and value.entries:
            for position, key in enumerate(sorted(value.entries)):
                yield " " * indent if position else ""
                yield from self._entry(key, value.entries[key], indent)
        elif isinstance(value, Seq) and value.items:
            for position, item in enumerate(value.items):
                yield " " * indent + "- " if position else "- "
                yield from self.node(item, indent + 2, indent + 2)
        elif isinstance(value, String):
            yield _string(value.text, max(indent, 2), column)
        elif isinstance(value, (Number, Bool)):
            yield to_text(value) + "\n"
        elif isinstance(value, Opaque):
            yield self._tokens.hide(encoded("yaml", value)) + "\n"
        else:
            yield (
                "{}\n" if isinstance(value, Map) else "[]\n" if isinstance(value, Seq) else "null\n"
            )

    def _entry(self, key: str, item: Value, indent: int) -> Iterator[str]:
        inner = indent + 2
        if "\n" in key or len(key.encode(errors="replace")) > _LONGEST_SIMPLE_KEY:
            yield f"? {_string(key, inner, inner)}{' ' * indent}: "
            yield from self.node(item, inner, inner)
            return
        label = f'"{_NEEDS_ESCAPE.sub(_escape, key)}":'
        if isinstance(item, Map) and item.entries:
            yield f"{label}\n{' ' * inner}"
            yield from self.node(item, inner, inner)
        elif isinstance(item, Seq) and item.items:
            yield f"{label}\n{' ' * indent}"
            yield from self.node(item, indent, indent)
        else:
            yield label + " "
            yield from self.node(item, inner, indent + len(label) + 1)


def _string(text: str, indent: int, column: int) -> str:
    if "\n" in text and not _NEEDS_QUOTES.search(text):
        hint = "2" if text[0] in " \n" else ""
        kept = text == "\n" or text.endswith("\n\n")
        chomping = "+" if kept else "" if text.endswith("\n") else "-"
        lines = text.removesuffix("\n").split("\n")
        body = "".join(f"{' ' * indent}{line}\n" if line else "\n" for line in lines)
        return f"|{hint}{chomping}\n{body}"
    return f'"{_folded(_NEEDS_ESCAPE.sub(_escape, text), indent, column + 1)}"\n'


def _folded(text: str, indent: int, column: int) -> str:
    """Breaks a long quoted string at the first space past the margin."""
    pieces: list[str] = []
    start = 0
    while (at := text.find(" ", max(start + _WIDTH + 1 - column, start + 1))) != -1:
        while at != -1 and text[at - 1] == " ":
            at = text.find(" ", at + 1)
        if at in (-1, len(text) - 1):
            break
        protected = text[at + 1] == " "
        pieces.append(f"{text[start:at]}\n{' ' * indent}" + "\\" * protected)
        start, column = at + 1, indent + protected
    return "".join(pieces) + text[start:]


def _escape(match: re.Match[str]) -> str:
    if match[0] in _ESCAPES:
        return "\\" + _ESCAPES[match[0]]
    code = ord(match[0])
    if code <= 0xFF:
        return f"\\x{code:02X}"
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"
