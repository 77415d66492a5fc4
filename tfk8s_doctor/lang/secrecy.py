"""Which parts of a value are secret: by their marks, or by the keys above them."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.lang.values import Bool, Map, Number, Opaque, Seq, String, Value, ValuePath
from tfk8s_doctor.model.secrecy import SECRET, KeyContext
from tfk8s_doctor.model.secret_text import secrets_in_string


def is_secret_at(value: Value, path: ValuePath) -> bool:
    """Whether a message must do without what stands at the path."""
    place = SECRET if value.sensitive else KeyContext()
    for step in path:
        if isinstance(value, Map) and step in value.entries:
            place, value = _below(place, value, str(step)), value.entries[str(step)]
        elif isinstance(value, Seq) and isinstance(step, int) and step < len(value.items):
            place, value = _at(place, value, step), value.items[step]
        else:  # a default of the server's stands there
            return place == SECRET
        place = SECRET if value.sensitive else place
    return place.is_secret or (isinstance(value, String) and any(secrets_in_string(value.text)))


def placed(value: Value) -> Iterator[tuple[KeyContext, String | Number | Opaque]]:
    """Each string and number that it holds, with its place."""
    pending = [(KeyContext(), value)]
    while pending:
        place, value = pending.pop()
        place = SECRET if value.sensitive else place
        if isinstance(value, Map):
            pending += ((_below(place, value, key), item) for key, item in value.entries.items())
        elif isinstance(value, Seq):
            pending += ((_at(place, value, at), item) for at, item in enumerate(value.items))
        elif isinstance(value, (String, Number, Opaque)):
            yield place, value


def _at(place: KeyContext, holder: Seq, position: int) -> KeyContext:
    previous = holder.items[position - 1] if position else None
    return place.after(previous.text) if isinstance(previous, String) else place


def _below(place: KeyContext, holder: Map, key: str) -> KeyContext:
    def beside(other: str) -> str:
        found = holder.entries.get(other)
        if isinstance(found, Bool):
            return str(found.truth).lower()
        return found.text if isinstance(found, String) else ""

    return place.below(key, beside)
