"""The computed_fields argument."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

from tfk8s_doctor.kube.contents.fault import Fault
from tfk8s_doctor.lang.values import Null, Seq, String, Value, ValuePath
from tfk8s_doctor.model.address import IDENTIFIER, quote
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.patterns import lazy_pattern

DEFAULTS = ("metadata.labels", "metadata.annotations")
_STEP = lazy_pattern(
    rf'\s*(?:\.\s*({IDENTIFIER.pattern})|\[\s*(?:(\d{{1,9}})|"((?:[^"\\]|\\.)*)")\s*\])\s*'
)


class Key(str):
    """A step into a map. The provider tells `a["b"]` from `a.b`, which steps into an object."""

    __slots__ = ()


_Steps: TypeAlias = tuple[tuple[bool, str | int], ...]


@fast_dataclass
class ComputedFields:
    written: tuple[str, ...] = DEFAULTS
    certain: bool = True  # False if it has entries that we cannot see
    faults: tuple[Fault, ...] = ()

    @classmethod
    def read(cls, argument: Value) -> ComputedFields:
        if isinstance(argument, Null):
            return cls()
        if not isinstance(argument, Seq) or argument.sensitive:
            return cls(certain=False)
        texts = [item for item in argument.items if isinstance(item, String)]
        usable = tuple(item.text for item in texts if _parsed(item.text) and not item.sensitive)
        faults = tuple(_unparsable(item) for item in texts if not _parsed(item.text))
        return cls(usable, len(usable) + len(faults) == len(argument.items), faults)

    @property
    def has_keys(self) -> bool:
        return self.written is not DEFAULTS and any('"' in entry for entry in self.written)

    def covers(self, path: ValuePath) -> bool:
        return bool(self.remainders(path))

    def remainders(self, path: ValuePath) -> list[ValuePath]:
        """What is left of the path after each entry that it starts with."""
        steps = _typed(path)
        entries = filter(None, map(_parsed, self.written))
        return [path[len(entry) :] for entry in entries if steps[: len(entry)] == entry]

    def entries_with(self, paths: Iterable[ValuePath]) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.written, *map(_entry_for, paths))))


def _entry_for(path: ValuePath) -> str:
    """It stops at a map: with one of its keys listed, the provider would not send that key."""
    text = ""
    for step in path:
        if isinstance(step, int):
            text += f"[{step}]"
        elif isinstance(step, Key) or not IDENTIFIER.fullmatch(step):
            break
        else:
            text += f".{step}"
    return text.removeprefix(".")


def _typed(path: ValuePath) -> _Steps:
    return tuple((isinstance(step, Key), step) for step in path)


@lru_cache(maxsize=1024)
def _parsed(entry: str) -> _Steps | None:
    text, position = f".{entry}", 0
    path: list[str | int] = []
    while position < len(text):
        if (found := _STEP.match(text, position)) is None:
            return None
        name, index, key = found.groups()
        path.append(name or (int(index) if index else Key(re.sub(r"\\(.)", r"\1", key))))
        position = found.end()
    return _typed(tuple(path))


def _unparsable(entry: String) -> Fault:
    shown = "An entry" if entry.sensitive else quote(entry.text)
    return Fault(
        "bad-computed-field",
        (),
        entry,
        f"{shown} in computed_fields is not a field path.",
        'Write it as spec.ports[0].port or data["a.b"]. There is no wildcard: name the whole list.',
    )
