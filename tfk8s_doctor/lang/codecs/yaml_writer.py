"""Values to YAML, character for character as `yamlencode` and `manifest_encode` write it."""

import re
from collections.abc import Iterator
from decimal import Decimal

from tfk8s_doctor.lang.codecs.tokens import Tokens, encoded
from tfk8s_doctor.lang.codecs.yaml import Dialect
from tfk8s_doctor.lang.codecs.yaml_scalars import kubernetes_scalar, timestamp
from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.values import Bool, Map, Number, Opaque, Seq, String, Value
from tfk8s_doctor.model.patterns import lazy_pattern

_WIDTH = 80
_LONGEST_SIMPLE_KEY = 128
_UNPRINTABLE = r"[^\n\x20-\x7e\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]"
_NEEDS_QUOTES = lazy_pattern(rf"{_UNPRINTABLE}|[\u2028\u2029]| \n| \Z")
_NEEDS_ESCAPE = lazy_pattern(rf'{_UNPRINTABLE}|[\n"\\\u2028\u2029]')
_ESCAPES = dict(zip('\0\a\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029', '0abtnvfre"\\NLP', strict=True))
_NOT_PLAIN = lazy_pattern(r"""^(?:[ #,\[\]{}&*!|>'"%@`]|[-?](?: |$)|---|\.\.\.)|:(?: |$)| #| $""")
_SEXAGESIMAL = lazy_pattern(r"[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+(?:\.[0-9_]*)?")


def encode(value: Value, dialect: Dialect = Dialect.TERRAFORM) -> String | Opaque:
    """The value must hold no unknown."""
    if isinstance(value, Opaque):
        return encoded("yaml", value)
    tokens = Tokens()
    text = "".join(_Writer(tokens, dialect is Dialect.KUBERNETES).node(value, 0, 0))
    ending = "" if isinstance(value, (String, Seq, Map)) else "...\n"
    return tokens.reveal(text + ending)


class _Writer:
    def __init__(self, tokens: Tokens, terse: bool) -> None:
        self._tokens = tokens
        self._terse = terse  # quotes only where they are needed, and keys in natural order

    def node(self, value: Value, indent: int, column: int) -> Iterator[str]:
        """Starts where the line already stands, and ends with a line break."""
        if isinstance(value, Map) and value.entries:
            for position, key in enumerate(sorted(value.entries, key=self._rank)):
                yield " " * indent if position else ""
                yield from self._entry(key, value.entries[key], indent)
        elif isinstance(value, Seq) and value.items:
            for position, item in enumerate(value.items):
                yield " " * indent + "- " if position else "- "
                yield from self.node(item, indent + 2, indent + 2)
        elif isinstance(value, String):
            yield self._string(value.text, max(indent, 2), column)
        elif isinstance(value, Number) and self._terse and not _is_machine_integer(value):
            yield f"{float(Decimal(to_text(value)))!r}\n"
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
            yield f"? {self._string(key, inner, inner)}{' ' * indent}: "
            yield from self.node(item, inner, inner)
            return
        label = self._string(key, indent, None).removesuffix("\n") + ":"
        if isinstance(item, Map) and item.entries:
            yield f"{label}\n{' ' * inner}"
            yield from self.node(item, inner, inner)
        elif isinstance(item, Seq) and item.items:
            yield f"{label}\n{' ' * indent}"
            yield from self.node(item, indent, indent)
        else:
            yield label + " "
            yield from self.node(item, inner, indent + len(label) + 1)

    def _string(self, text: str, indent: int, column: int | None) -> str:
        """Without a column, it stays on one line."""
        if "\n" in text and not _NEEDS_QUOTES.search(text):
            return _literal_block(text, indent)
        if not self._terse or _needs_double_quotes(text):
            quote, text = '"', _NEEDS_ESCAPE.sub(_escape, text)
        elif _NOT_PLAIN.search(text):
            quote, text = "'", text.replace("'", "''")
        else:
            quote = ""
        if column is not None:
            text = _folded(text, indent, column + len(quote), escapes=quote == '"')
        return f"{quote}{text}{quote}\n"

    def _rank(self, key: str) -> list[tuple[int, int, str]]:
        if not self._terse:
            return [(0, 0, key)]
        return [
            (0, int(digits), digits) if digits else (int(other.isalpha()), 0, other)
            for digits, other in re.findall(r"([0-9]{1,18})|(.)", key, re.DOTALL)
        ]


def _is_machine_integer(value: Number) -> bool:
    return isinstance(value.number, int) and -(2**63) <= value.number < 2**64


def _needs_double_quotes(text: str) -> bool:
    if re.search(rf"{_UNPRINTABLE}|[\n\u2028\u2029]", text) or _SEXAGESIMAL.fullmatch(text):
        return True
    try:
        return kubernetes_scalar(text, None, plain=True) != text or timestamp(text) is not None
    except ValueError:
        return True


def _literal_block(text: str, indent: int) -> str:
    hint = "2" if text[0] in " \n" else ""
    kept = text == "\n" or text.endswith("\n\n")
    chomping = "+" if kept else "" if text.endswith("\n") else "-"
    lines = text.removesuffix("\n").split("\n")
    body = "".join(f"{' ' * indent}{line}\n" if line else "\n" for line in lines)
    return f"|{hint}{chomping}\n{body}"


def _folded(text: str, indent: int, column: int, escapes: bool) -> str:
    """Breaks a long string at the first space past the margin."""
    gap = re.compile(r"(?<=[^ ]) (?=.)" if escapes else r"(?<=[^ ]) (?=[^ ])")
    pieces: list[str] = []
    start = 0
    while found := gap.search(text, max(start + _WIDTH + 1 - column, start + 1)):
        protected = text[found.end()] == " "
        pieces.append(f"{text[start : found.start()]}\n{' ' * indent}" + "\\" * protected)
        start, column = found.end(), indent + protected
    return "".join(pieces) + text[start:]


def _escape(match: re.Match[str]) -> str:
    if match[0] in _ESCAPES:
        return "\\" + _ESCAPES[match[0]]
    code = ord(match[0])
    if code <= 0xFF:
        return f"\\x{code:02X}"
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"
