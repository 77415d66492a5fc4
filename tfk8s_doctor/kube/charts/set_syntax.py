"""The syntax of Helm's --set: `a.b[0].c=1,d={x,y}`, with a backslash to escape."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence

from tfk8s_doctor.lang.values import (
    NULL,
    Bool,
    Number,
    Opaque,
    Seq,
    String,
    Value,
    ValuePath,
    joined,
)

# Helm's own limits.
LARGEST_INDEX = 65536
DEEPEST_NAME = 31

# The value of an assignment whose name goes on with something opaque.
HIDDEN = Opaque("hidden by an opaque name", ())

_INTEGER = re.compile(r"0|[+-][0-9]{1,19}|[1-9][0-9]{0,18}")
_Input = deque[str | Opaque]


class _MalformedError(Exception):
    pass


class _EndedError(Exception):
    """The text ends where a key could start, which Helm lets pass: `a=Hello, world.`"""


def parse_assignments(
    pieces: Sequence[str | Opaque], *, typed: bool
) -> list[tuple[ValuePath, Value]] | None:
    """None if Helm would refuse the text. An opaque piece of a value is taken to hold no comma."""
    rest: _Input = deque()
    for piece in pieces:
        rest.extend(piece if isinstance(piece, str) else (piece,))
    assignments: list[tuple[ValuePath, Value]] = []
    try:
        while rest:
            path, whole = _name(rest)
            if not whole:
                return [*assignments, (path, HIDDEN)]
            assignments.append((path, _value(rest, typed)))
    except _EndedError:
        return assignments or None
    except _MalformedError:
        return None
    return assignments


def _until(rest: _Input, stops: str) -> tuple[String | Opaque, str]:
    """The text up to one of the stops, and that stop, which is empty at the end."""
    taken: list[str | Opaque] = []
    while rest:
        item = rest.popleft()
        if isinstance(item, str) and item in stops:
            return _text(taken), item
        if item != "\\":
            taken.append(item)
        elif rest:
            taken.append(rest.popleft())
    return _text(taken), ""


def _text(taken: list[str | Opaque]) -> String | Opaque:
    characters = [item for item in taken if isinstance(item, str)]
    return String("".join(characters)) if len(characters) == len(taken) else joined(taken)


def _name(rest: _Input) -> tuple[ValuePath, bool]:
    """The path as far as it is known, and whether that is all of it."""
    path: list[str | int] = []
    stop = "."
    while stop != "=":
        in_brackets = stop == "["
        step, stop = _until(rest, "]" if in_brackets else "=[,.")
        if isinstance(step, Opaque):
            return tuple(path), False
        if in_brackets:
            if not re.fullmatch(r"[0-9]{1,5}", step.text) or int(step.text) > LARGEST_INDEX:
                raise _MalformedError
            trailing, stop = _until(rest, "=[.")
            if trailing != String(""):
                raise _MalformedError
        if not stop and (in_brackets or not step.text):
            raise _EndedError
        path.append(int(step.text) if in_brackets else step.text)
        if stop in ("", ",") or len(path) > DEEPEST_NAME:
            raise _MalformedError
    return tuple(path), True


def _value(rest: _Input, typed: bool) -> Value:
    if not rest or rest[0] != "{":
        return _scalar(_until(rest, ",")[0], typed)
    rest.popleft()
    items, stop = [], ","
    while stop == ",":
        item, stop = _until(rest, ",}")
        items.append(_scalar(item, typed))
    if not stop:
        raise _MalformedError
    if rest and rest[0] == ",":
        rest.popleft()
    return Seq(tuple(items))


def _scalar(value: String | Opaque, typed: bool) -> Value:
    if not typed or isinstance(value, Opaque):
        return value
    word = value.text.lower()
    if word in ("true", "false"):
        return Bool(word == "true")
    if _INTEGER.fullmatch(word) and -(2**63) <= int(word) < 2**63:
        return Number(int(word))
    return NULL if word == "null" else value
