"""How a unit's values combine with those of the files that it includes."""

from __future__ import annotations

from dataclasses import replace

from tfk8s_doctor.lang.traversal import attribute
from tfk8s_doctor.lang.values import Map, Opaque, Seq, Value, opaque_from


def entry(value: Value, name: str) -> Value | None:
    """None only where it is surely not there."""
    if isinstance(value, Opaque):
        return attribute(value, name)
    return value.entries.get(name) if isinstance(value, Map) else None


def merged(weak: Value, strong: Value, *, deep: bool) -> Value:
    def member(name: str) -> Value | None:
        below, above = entry(weak, name), entry(strong, name)
        if below is None or above is None:
            return below if above is None else above
        return _deeply(below, above) if deep else above

    if isinstance(weak, Map) and isinstance(strong, Map):
        members = {name: member(name) for name in (*weak.entries, *strong.entries)}
        entries = {name: value for name, value in members.items() if value is not None}
        return Map(entries, span=strong.span or weak.span)
    return replace(opaque_from("merge", weak, strong, not_null=True), member=member)


def _deeply(weak: Value, strong: Value) -> Value:
    if isinstance(weak, Seq) and isinstance(strong, Seq):
        return Seq((*weak.items, *strong.items), span=strong.span)
    if isinstance(weak, Map) and isinstance(strong, Map):
        return merged(weak, strong, deep=True)
    collections = (Map, Seq, Opaque)
    if isinstance(weak, collections) and isinstance(strong, collections):
        return opaque_from("merge", weak, strong)
    return strong
