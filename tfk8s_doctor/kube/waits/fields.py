"""Reading an object of which any part may be hidden."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Bool, Map, Null, Number, Seq, String, Value, marked


def each(value: Value, *path: str) -> Iterator[Value]:
    """The values at a path in which "*" stands for each item. A hidden list is one hidden item."""
    if type(value) is Map and path and path[0] not in value.entries and path[0] != "*":
        return  # most fields are not set
    if "*" not in path:
        if not isinstance(found := dig(value, *path), Null):
            yield found
        return
    at = path.index("*")
    listed = dig(value, *path[:at])
    if not isinstance(listed, Null):
        for item in listed.items if isinstance(listed, Seq) else (listed,):
            yield from each(marked(item, listed.sensitive), *path[at + 1 :])


def text(value: Value, *path: str) -> str | None:
    """A scalar as the provider would send it: empty if it is unset, None if it is hidden."""
    found = dig(value, *path)
    if isinstance(found, String):
        return found.text
    if isinstance(found, Bool):
        return str(found.truth).lower()
    if isinstance(found, Number):
        return str(found.number)
    return "" if isinstance(found, Null) else None


def texts(value: Value, *path: str) -> list[str | None]:
    return [text(item) for item in each(value, *path, "*")]
