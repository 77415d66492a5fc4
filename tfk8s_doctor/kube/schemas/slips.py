"""Whether a field that a schema lacks is a mistake, or may belong to a release that we lack."""

from __future__ import annotations

import re

from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Seq, String, Value, ValuePath

_SHORTEST_WITH_TYPO = 4  # among shorter names, one letter often makes another word


def expected_at(schema: KindSchema, path: ValuePath) -> Expected | None:
    """None if the schema has no place for the path."""
    here = Expected.of(schema)
    for step in path:
        if here.form in ("list", "map"):
            here = here.element
        elif step in here.fields:
            here = here.field(str(step))
        elif here.form not in ("dynamic", "unseen"):
            return None
    return here


def is_mistake(schema: KindSchema, body: Value, path: ValuePath, *, has_history: bool) -> bool:
    """A slip in a name that exists, or a field that belongs one level up or down."""
    name, above = str(path[-1]), path[:-1]
    parent = expected_at(schema, above)
    if parent is None or not above:  # the top level of a kind does not grow
        return not above
    written = dig(body, *above)
    if any(is_slip(name, one, has_history) for one in parent.fields.keys() - _keys(written)):
        return True
    homes = [place for child in _keys(written) for place in _objects_at(body, (*above, child))]
    outer = above[: -2 if isinstance(above[-1], int) else -1]
    return any(
        (home := expected_at(schema, place)) is not None
        and name in home.fields
        and name not in _keys(dig(body, *place))
        for place in homes + [outer] * bool(outer)
    )


def is_slip(written: str, name: str, has_history: bool) -> bool:
    """Another case or separator, or one letter added, lost, changed or swapped with the next."""
    one, other = (re.sub("[-_]", "", text.lower()) for text in (written, name))
    if one == other:
        return True
    if other in (f"{one}s", f"{one}es"):
        return has_history  # an earlier release may have had the singular
    if len(other) < _SHORTEST_WITH_TYPO or re.sub(r"\d", "", one) == re.sub(r"\d", "", other):
        return False
    while one[:1] == other[:1]:
        one, other = one[1:], other[1:]
    is_swap = one[:2] == other[:2][::-1] and one[2:] == other[2:]
    return is_swap or one[1:] in (other, other[1:]) or one == other[1:]


def is_slipped_value(schema: KindSchema, body: Value, path: ValuePath) -> bool:
    """A slip in one of the values that a field takes."""
    value, expected = dig(body, *path), expected_at(schema, path)
    allowed = expected.node.get("enum", ()) if expected else ()
    if not isinstance(value, String) or value.text in allowed:
        return False
    return any(is_slip(value.text, one, True) for one in allowed if isinstance(one, str))


def _objects_at(body: Value, path: ValuePath) -> list[ValuePath]:
    value = dig(body, *path)
    if isinstance(value, Seq):
        return [(*path, at) for at, item in enumerate(value.items) if isinstance(item, Map)]
    return [path] if isinstance(value, Map) else []


def _keys(value: Value) -> set[str]:
    return set(value.entries) if isinstance(value, Map) else set()
