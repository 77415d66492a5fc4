"""What an edit has done to a root, beyond its findings."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from tfk8s_doctor.lang.values import NULL, Map, Seq, Value, ValuePath
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.plan.plan import Plan

ArgumentPath = tuple[Address, ValuePath]  # the path starts with an argument's name


def stray_changes(before: Plan, after: Plan, meant: Collection[ArgumentPath]) -> list[ArgumentPath]:
    """The values that differ although no finding asked for that."""
    old, new = values_of(before.eventual), values_of(after.eventual)
    changed = [
        (address, path)
        for address, name in {**old, **new}
        for path in _differences(old.get((address, name)), new.get((address, name)), (name,))
        if (address, path) not in meant
    ]
    if not changed:
        return []
    # Some opaque values differ from one evaluation to the next.
    again = values_of(before.in_world(before.eventual.world))
    return [
        (address, path)
        for address, path in changed
        if (key := (address, str(path[0]))) not in old
        or path not in _differences(old[key], again.get(key), path[:1])
    ]


def values_of(plan: Plan) -> Mapping[tuple[Address, str], Value]:
    values: dict[tuple[Address, str], Value] = {}
    with suppress(InputError):  # it stops at the same place before and after
        for name in plan.root.tree.module.outputs:
            values[Address(), name] = plan.scope.output(name) or NULL
        blocks = (one for kind in ("resource", "data") for one in plan.instances(bool, kind))
        for instance in (*blocks, *plan.absent_modules()):
            for name in instance.argument_names:
                values[instance.address, name] = instance.argument(name)
    return values


def _differences(old: Value | None, new: Value | None, path: ValuePath) -> Iterator[ValuePath]:
    if old == new:
        return
    if isinstance(old, Map) and isinstance(new, Map):
        for key in {**old.entries, **new.entries}:
            yield from _differences(old.entries.get(key), new.entries.get(key), (*path, key))
    elif isinstance(old, Seq) and isinstance(new, Seq) and len(old.items) == len(new.items):
        for at, pair in enumerate(zip(old.items, new.items, strict=True)):
            yield from _differences(*pair, (*path, at))
    else:
        yield path
