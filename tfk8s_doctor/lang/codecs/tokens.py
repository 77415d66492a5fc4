"""Stand-ins for the opaque parts of a text, so that code for plain strings can work on it."""

from collections.abc import Mapping
from dataclasses import replace

from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.types import DYNAMIC, STRING, Primitive
from tfk8s_doctor.lang.values import Opaque, String, Value, joined, origins_of
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.span import LineMap, Span

# Private-use characters: no format gives them a meaning, and nothing can cut one in half.
_FIRST, _LAST = 0xF0000, 0x10FFFD
TOKEN = lazy_pattern(f"([{chr(_FIRST)}-{chr(_LAST)}])")
_MAYBE_NUMBER = lazy_pattern(r"[-+.0-9]*")


@fast_dataclass(slots=True)
class Encoded:
    """The identity of the text that stands for an opaque value in a document."""

    format: str
    value: Opaque


def encoded(format: str, value: Opaque) -> Opaque:
    return Opaque(Encoded(format, value), value.origins, STRING, not_null=True)


class Tokens:
    def __init__(self, *texts: String | Opaque) -> None:
        self._hidden: dict[str, Opaque] = {}
        self._tokens: dict[Opaque, str] = {}
        self._next = _FIRST
        self._taken = {
            character
            for text in texts
            if isinstance(text, Opaque)
            for part in text.parts
            if isinstance(part, str)
            for character in TOKEN.findall(part)
        }

    def __bool__(self) -> bool:
        return bool(self._hidden)

    def hide(self, text: String | Opaque) -> str:
        if isinstance(text, String):
            return text.text
        parts = text.parts or (text,)
        return "".join(part if isinstance(part, str) else self._token(part) for part in parts)

    def found_in(self, text: str) -> bool:
        return bool(self._hidden) and any(one in self._hidden for one in TOKEN.findall(text))

    def reveal(self, text: str, lines: LineMap | None = None) -> String | Opaque:
        """The caller makes the result sensitive if what it hid was."""
        if not self._hidden:
            return String(text, lines)
        return joined((self._hidden.get(piece, piece) for piece in TOKEN.split(text)), lines=lines)

    def reveal_unquoted(self, text: str) -> Value:
        """What a decoder makes of tokens that stand outside quotes, where they may be anything."""
        hidden = self._hidden.get(text)
        if hidden is None:
            value = self.reveal(text)
            if isinstance(value, Opaque) and _MAYBE_NUMBER.fullmatch(TOKEN.sub("", text)):
                return replace(value, type=DYNAMIC)
            return value
        if isinstance(hidden.identity, Encoded):
            value = hidden.identity.value
            return value if isinstance(value.type, Primitive) else replace(value, type=DYNAMIC)
        return replace(hidden, type=DYNAMIC, not_null=False)

    def whole(self) -> Opaque:
        """A value that the hidden parts decide in a way that we cannot follow."""
        return Opaque(object(), origins_of(self._hidden.values()))

    def partial(self, entries: Mapping[str, Value], span: Span | None) -> Opaque:
        """An object to which the hidden parts may add keys."""
        return replace(self.whole(), not_null=True, member=entries.get, span=span)

    def _token(self, part: Opaque) -> str:
        if part not in self._tokens:
            while chr(self._next) in self._taken or self._next & 0xFFFE == 0xFFFE:
                self._next += 1
            if self._next > _LAST:
                raise EvalError(f"this text has more than {_LAST - _FIRST:,} interpolations")
            self._tokens[part] = token = chr(self._next)
            self._hidden[token] = replace(part, sensitive=False)
            self._next += 1
        return self._tokens[part]
