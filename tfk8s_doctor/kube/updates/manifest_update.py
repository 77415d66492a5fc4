"""What `kubernetes_manifest` plans and sends when it updates an object.

A field that the new manifest leaves unset or unknown is planned as the stored object has it, by
position in lists, unless the old manifest set it too. The provider sends that plan.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from tfk8s_doctor.kube.contents.computed import ComputedFields, Key
from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.schema import MAP_TYPE, KindSchema
from tfk8s_doctor.kube.updates.defaults import CHOSEN, with_defaults
from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import (
    NULL,
    Bool,
    Map,
    Null,
    Number,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    ValuePath,
    gaps,
)
from tfk8s_doctor.model.fast_tuple import NamedTuple

_SCALARS = (String, Number, Bool)


class Planned(NamedTuple):
    """A field that is planned as the stored object has it."""

    path: ValuePath
    stored: Value
    outcome: Value  # what the manifest or the server makes of it


class ManifestUpdate:
    def __init__(
        self,
        kind: str,
        schema: KindSchema,
        computed: ComputedFields,
        before: Map,
        after: Value,
        recorded: Value,
    ) -> None:
        """`recorded` is the state's `object`. Without one, it is worked out from `before`."""
        self._kind, self._root = kind, Expected.of(schema).as_manifest
        self._computed, self._before, self._after = computed, before, after
        self._has_state = isinstance(recorded, Map)
        self.stored = self._filled(_without_nulls(recorded) if self._has_state else before)

    def unknowns(self, manifest: Value) -> list[Planned]:
        """Those of the manifest, as the plan has it, in whose place the old values are planned."""
        fields = self._unset(manifest, manifest) if gaps(manifest) else ()
        return [one for one in fields if isinstance(one.outcome, Unknown)]

    @cached_property
    def leftovers(self) -> list[Planned]:
        """Old values that are sent, where the server would not have filled in the same."""
        return [
            one
            for one in self._unset(self._after, self._filled(self._after))
            if not isinstance(one.outcome, Unknown)
            and (one.stored == CHOSEN or not (gaps(one.stored) or one.stored == NULL))
            and (
                one.outcome == NULL
                or is_same(one.stored, one.outcome) is False
                or self._is_orphan(one)
            )
        ]

    def _is_orphan(self, field: Planned) -> bool:
        """It keeps a deleted part there, which then does not get its default as a whole."""
        was, now = (dig(body, *field.path[:-1]) for body in (self._before, self._after))
        return was != NULL == now

    @cached_property
    def sent(self) -> Map:
        """Without the leftovers that we cannot spell, or that the server drops unread."""
        dropped = {one.path for one in self.surprises}
        return self._with(
            [o for o in self.leftovers if o.path not in dropped and o.stored != CHOSEN]
        )

    @cached_property
    def surprises(self) -> list[Planned]:
        """Where the server's answer differs from the plan."""
        answer = self._filled(self._with(self.leftovers))
        kept = (Planned(o.path, o.stored, dig(answer, *o.path)) for o in self.leftovers)
        empty = (one for one in self._unset(self._after, answer) if one.stored == NULL)
        return [one for one in (*kept, *empty) if is_same(one.stored, one.outcome) is False]

    @cached_property
    def shared_node_port(self) -> ValuePath | None:
        """A Service's port that takes another's place is sent with that one's node port.

        The server leaves it on the other too, if that is still there and is sent none.
        """
        old, new = (dig(body, "spec", "ports") for body in (self._before, self._after))
        if self._kind != "Service" or not isinstance(old, Seq) or not isinstance(new, Seq):
            return None
        numbers = [dig(item, "port") for item in new.items]
        for at, item in enumerate(old.items[: len(numbers)]):
            path, number = ("spec", "ports", at, "nodePort"), dig(item, "port")
            is_unset = dig(self._before, *path) == dig(self._after, *path) == NULL
            is_moved = number != numbers[at] and number in numbers[len(old.items) :]
            is_kept = NULL not in (
                dig(one, *path) for one in (self.stored, self._filled(self._after))
            )
            if is_unset and is_moved and is_kept and not self._computed.covers(path):
                return path
        return None

    @cached_property
    def emptied(self) -> list[ValuePath]:
        """Parts of a custom resource that lose their last entry. The server makes null of those."""
        return [] if self._root.is_builtin else list(self._emptied((), self._root))

    def _emptied(self, path: ValuePath, expected: Expected) -> Iterator[ValuePath]:
        old, new, stored = (dig(body, *path) for body in (self._before, self._after, self.stored))
        if not (isinstance(old, Map) and isinstance(new, Map) and isinstance(stored, Map)):
            return
        # Such a part is replaced whole. Not every source of schemas says so of a selector.
        if expected.node.get(MAP_TYPE) == "atomic" or "matchLabels" in expected.fields:
            return
        is_own = stored.entries and stored.entries.keys() <= old.entries.keys()
        if not new.entries and is_own and not (expected.defaulted or "nullable" in expected.node):
            yield from [path] if "type" in expected.node else ()
        for name in filter(expected.fields.__contains__, new.entries):
            if path or name != "metadata":
                yield from self._emptied((*path, name), expected.field(name))

    def holder(self, paths: list[ValuePath]) -> ValuePath:
        """The innermost part of the new manifest that has changed, and holds all these fields."""
        path = paths[0]
        lists = (path[:at] for at, step in enumerate(path) if isinstance(step, int))
        path = next(filter(self._has_shifted, lists), path)
        while path and (
            any(other[: len(path)] != path for other in paths)
            or any(isinstance(step, Key) for step in path)
            or not isinstance(part := dig(self._after, *path), (Map, Seq))
            or part == dig(self._before, *path)
        ):
            path = path[:-1]
        return path

    def _has_shifted(self, path: ValuePath) -> bool:
        old, new = (dig(body, *path) for body in (self._before, self._after))
        if not isinstance(old, Seq) or not isinstance(new, Seq) or len(old.items) != len(new.items):
            return True
        return sum(was != now for was, now in zip(old.items, new.items, strict=True)) > 1

    def _filled(self, body: Value) -> Value:
        return with_defaults(body, self._root, self._kind)

    def _with(self, leftovers: list[Planned]) -> Map:
        body: Value = self._after
        for one in leftovers:
            body = with_value(body, one.path, one.stored)
        assert isinstance(body, Map)
        return body

    def _unset(self, new: Value, filled: Value) -> Iterator[Planned]:
        return self._visit((), self._root, self._before, new, self.stored, filled)

    def _visit(
        self,
        path: ValuePath,
        expected: Expected,
        old: Value | None,  # None where the provider finds nothing in the old manifest
        new: Value,
        stored: Value,
        filled: Value,
    ) -> Iterator[Planned]:
        is_hidden = any(isinstance(one, Opaque) for one in (old, new))
        if is_hidden or expected.form == "unseen" or self._computed.covers(path):
            return
        steps: list[tuple[str | int, Expected]] = []
        if expected.form == "object" and isinstance(new, (Map, Null)):
            parts = (new, stored, filled)
            names = (name for part in parts if isinstance(part, Map) for name in part.entries)
            known = (name for name in dict.fromkeys(names) if name in expected.fields)
            steps = [(name, expected.field(name)) for name in known if path or name != "status"]
        elif isinstance(new, (Null, Unknown)):
            if old is None:
                yield Planned(path, stored, new if isinstance(new, Unknown) else filled)
        elif expected.form == "list" and isinstance(new, Seq) and isinstance(stored, Seq):
            steps = [(at, expected.element) for at in range(min(len(new.items), len(stored.items)))]
        elif expected.form == "map" and isinstance(new, Map) and isinstance(stored, Map):
            steps = [(Key(key), expected.element) for key in new.entries if key in stored.entries]
        for step, inner in steps:
            below = (_item(one, step) or NULL for one in (new, stored, filled))
            yield from self._visit((*path, step), inner, self._written(old, new, step), *below)

    def _written(self, old: Value | None, new: Value, step: str | int) -> Value | None:
        """The provider looks a key up only in Terraform's type map, and braces make an object."""
        typed = new if self._has_state else old  # we read a state without its types
        if isinstance(step, Key) and isinstance(typed, Map) and typed.kind == "object":
            return None
        return _item(old, step)


def is_same(one: Value, other: Value) -> bool | None:
    """Once the provider has converted both. None where we cannot tell."""
    if isinstance(one, _SCALARS) and isinstance(other, _SCALARS):
        return to_text(one) == to_text(other)
    missing = [gap for gap in (one, other) if isinstance(gap, (Opaque, Unknown))]
    if missing and NULL in (one, other):
        return False if missing[0].not_null else None
    return None if gaps(one, other) else one == other


def _item(value: Value | None, step: str | int) -> Value | None:
    """What lies below a gap is that gap."""
    if isinstance(value, Seq) and isinstance(step, int):
        return dig(value, step) if value.kind != "set" and step < len(value.items) else None
    if isinstance(value, Map):
        return dig(value, step) if step in value.entries else None
    return Opaque(object(), ()) if isinstance(value, (Opaque, Unknown)) else None


def with_value(body: Value, path: ValuePath, value: Value) -> Value:
    if not path:
        return value
    step, inner = path[0], with_value(dig(body, path[0]), path[1:], value)
    if isinstance(body, Seq) and isinstance(step, int):
        return replace(body, items=(*body.items[:step], inner, *body.items[step + 1 :]))
    holder = body if isinstance(body, Map) else Map({})
    return replace(holder, entries={**holder.entries, str(step): inner})


def _without_nulls(value: Value) -> Value:
    """A state spells out each object of the schema, with nulls where it is absent."""
    if isinstance(value, Seq):
        items = (_without_nulls(item) for item in value.items)
        return replace(value, items=tuple(Map({}) if item == NULL else item for item in items))
    if not isinstance(value, Map):
        return value
    entries = {key: _without_nulls(item) for key, item in value.entries.items()}
    kept = {key: item for key, item in entries.items() if item != NULL}
    return replace(value, entries=kept) if kept else NULL
