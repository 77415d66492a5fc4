"""Switches: conditions on a chart's values, a block's arguments or a manifest's fields."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from typing import TypeAlias

from tfk8s_doctor.kube.catalog.tables import Table
from tfk8s_doctor.lang.values import (
    Map,
    Null,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    from_python,
    to_python,
)
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

MAX_NESTING = 16

Path: TypeAlias = tuple[str, ...]
# The value at a path, or None where it is unset.
Settings: TypeAlias = Callable[[Path], Value | None]
# None: it depends on a value that we cannot read.
Truth: TypeAlias = bool | None

_KEYS = ("value", "default", "matches", "present", "all", "any", "not")


def value_at(value: Value | None, path: Path) -> Value | None:
    """What a value holds at a path. Something that we cannot look into stands for its parts."""
    for key in path:
        if isinstance(value, Map):
            value = value.entries.get(key)
        elif isinstance(value, (Opaque, Unknown)):
            member = value.member(key) if isinstance(value, Opaque) and value.member else None
            if member is None:
                return value
            value = member
        else:
            return None
    return value


def unless_null(value: Value | None) -> Value | None:
    """To Terraform and to Kubernetes, though not to Helm, a null is the same as unset."""
    return None if isinstance(value, Null) else value


def outline(value: Value | None) -> str:
    """A string, with a NUL for each piece that we lack."""
    if isinstance(value, String):
        return value.text
    parts = value.parts if isinstance(value, Opaque) else ()
    return "".join(part if isinstance(part, str) else "\0" for part in parts) or "\0"


def all_of(truths: Iterable[Truth]) -> Truth:
    seen = set(truths)
    return False if False in seen else None if None in seen else True


def any_of(truths: Iterable[Truth]) -> Truth:
    seen = set(truths)
    return True if True in seen else None if None in seen else False


@fast_dataclass
class Switch:
    """A test of one setting. With neither `matches` nor `present`, it must be true."""

    path: Path
    default: Value | None = None
    matches: tuple[str, ...] = ()  # shell patterns
    present: bool = False

    def holds(self, settings: Settings) -> Truth:
        value = settings(self.path)
        if isinstance(value, Null):
            # Helm drops the default, which turns a template off but a subchart on.
            return None if self._accepts(self.default) else False
        return self._accepts(self.default if value is None else value)

    def unread(self, settings: Settings) -> list[str]:
        return [".".join(self.path)] if self.holds(settings) is None else []

    def _accepts(self, value: Value | None) -> Truth:
        if value is None:
            return False
        if isinstance(value, (Opaque, Unknown)):
            if self.present:
                return value.not_null or None
            # A wildcard may cover the pieces that we lack.
            return self._matches(outline(value)) or None
        if self.present:
            return not isinstance(value, Seq) or bool(value.items)  # no blocks is an empty list
        if isinstance(value, Seq) and self.matches:
            return any_of(self._accepts(item) for item in value.items)
        plain = to_python(value)
        if self.matches:
            return self._matches(str(plain).lower() if isinstance(plain, bool) else str(plain))
        # A `set` block passes text, which Helm reads as a boolean or a number where it can.
        return bool(plain) and not (isinstance(plain, str) and plain.lower() in ("false", "0"))

    def _matches(self, text: str) -> bool:
        return any(fnmatchcase(text, pattern) for pattern in self.matches)


@fast_dataclass
class Combination:
    combine: Callable[[Iterable[Truth]], Truth]
    parts: tuple[Condition, ...]

    def holds(self, settings: Settings) -> Truth:
        return self.combine(part.holds(settings) for part in self.parts)

    def unread(self, settings: Settings) -> list[str]:
        """The settings that leave it undecided."""
        if self.holds(settings) is not None:
            return []
        return [name for part in self.parts for name in part.unread(settings)]


Condition: TypeAlias = Switch | Combination


def read_conditions(table: Table, key: str = "when", depth: int = 0) -> Condition:
    """A list of conditions that must all hold."""
    return Combination(all_of, tuple(_read(item, depth) for item in table.tables(key, _KEYS)))


def _none_of(truths: Iterable[Truth]) -> Truth:
    truth = any_of(truths)
    return None if truth is None else not truth


def _read(table: Table, depth: int) -> Condition:
    if depth > MAX_NESTING:
        raise table.error(f"conditions are nested more than {MAX_NESTING} deep")
    for key, combine in (("all", all_of), ("any", any_of), ("not", _none_of)):
        if key in table.data:
            if len(table.data) > 1:
                raise table.error(f'"{key}" must be the only key of its table')
            parts = tuple(_read(item, depth + 1) for item in table.tables(key, _KEYS))
            return Combination(combine, parts)
    default = table.data.get("default")
    if not isinstance(default, (bool, str, int, type(None))):
        raise table.error('"default" must be true, false, a string or a whole number')
    return Switch(
        tuple(table.text("value").split(".")),
        None if default is None else from_python(default),
        table.texts("matches"),
        bool(table.optional("present", bool)),
    )
