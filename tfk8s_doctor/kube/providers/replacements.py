"""Which changes make the provider replace a typed resource.

scripts/generate_replacements.py writes the table, and describes its format.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tfk8s_doctor.lang.values import Map, Null, Opaque, Seq, Unknown, Value, ValuePath, walk


def replaces(resource_type: str, path: ValuePath, old: Value, new: Value) -> bool | None:
    """For a path at which the two values differ. None where we cannot tell."""
    entries, dotted = _table().get(resource_type, frozenset()), _dotted(path)
    if _is_covered(entries, dotted):
        # What the files left unset, the server may have set to this very value.
        return None if isinstance(old, Null) else True
    if not any(entry.startswith(f"{dotted}.") for entry in entries):
        return False
    if isinstance(new, (Unknown, Opaque)):
        return None
    was, now = (dict(_covered_leaves(entries, path, value)) for value in (old, new))
    if f"{dotted}.#" not in entries and was == now:
        return False
    return None if isinstance(old, Null) else True


def _covered_leaves(
    entries: frozenset[str], path: ValuePath, value: Value
) -> Iterator[tuple[ValuePath, Value]]:
    for place, item in walk(value, path):
        if not isinstance(item, (Map, Seq, Null)) and _is_covered(entries, _dotted(place)):
            yield place, item


def _is_covered(entries: frozenset[str], dotted: str) -> bool:
    names = dotted.split(".")
    return any(".".join(names[:length]) in entries for length in range(1, len(names) + 1))


def _dotted(path: ValuePath) -> str:
    return ".".join(step for step in path if isinstance(step, str))


@cache
def _table() -> dict[str, frozenset[str]]:
    data = json.loads((Path(__file__).parent / "data" / "replacements.json").read_bytes())
    return {name: frozenset(paths.split()) for name, paths in data.items()}
