"""What a saved plan adds to the files: the values, instances and actions that we cannot see."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath

from tfk8s_doctor.config.saved_plan import SavedChange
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
    holds_sensitive,
    marked,
    opaque_from,
)
from tfk8s_doctor.model.address import Key
from tfk8s_doctor.plan.expansion import Expansion, Slot

Missing = Callable[[ValuePath], Value]  # gives the value for a path that is unknown until apply


def planned_value(change: SavedChange, path: ValuePath, missing: Missing) -> Value | None:
    """None where the resource has no such attribute."""
    value = change.after.attribute(str(path[0]))
    for unknown in change.unknown_paths:
        if unknown[:1] == path[:1]:
            value = _with(value or NULL, unknown[1:], missing(unknown))
    return value and dig(value, *path[1:])


def _with(holder: Value, path: ValuePath, value: Value) -> Value:
    if not path:
        return value
    step, inner = path[0], _with(dig(holder, path[0]), path[1:], value)
    if isinstance(holder, Seq) and isinstance(step, int) and step < len(holder.items):
        return replace(holder, items=(*holder.items[:step], inner, *holder.items[step + 1 :]))
    return (
        replace(holder, entries={**holder.entries, str(step): inner})
        if isinstance(holder, Map)
        else holder
    )


def filled(written: Value, planned: Value, verbatim: bool) -> Value:
    """The plan's value, with the places and types of what the files give.

    The plan is what gets applied, so it wins where the files have changed since. Only a `verbatim`
    argument has the same keys in both: to any other the provider adds its defaults.
    """
    if isinstance(written, (Opaque, Unknown)):
        if isinstance(planned, (Opaque, Unknown)) and isinstance(written, type(planned)):
            return written
        if isinstance(planned, Null) and written.sensitive:  # write-only, or ephemeral
            return written
        return replace(marked(planned, written.sensitive), span=written.span)
    if isinstance(written, Map) and isinstance(planned, Seq) and len(planned.items) == 1:
        planned = planned.items[0]  # a nested block, written as an object in JSON
    if not gaps(written) and _may_equal(written, planned, verbatim):
        return marked(written, planned.sensitive)
    if isinstance(written, Map) and isinstance(planned, Map):
        ours, theirs = written.entries, planned.entries
        entries = {
            key: filled(ours.get(key, item), theirs.get(key, item), verbatim)
            for key, item in (theirs if verbatim else ours).items()
        }
        return marked(replace(written, entries=entries), planned.sensitive)
    if isinstance(written, Seq) and isinstance(planned, Seq):
        if _may_equal(written, planned, verbatim):
            pairs = zip(written.items, planned.items, strict=True)
            return replace(written, items=tuple(filled(*pair, verbatim) for pair in pairs))
        if not (verbatim or gaps(written)) and _is_reordered(written, planned):
            return marked(written, planned.sensitive)
    elif gaps(written):
        return written
    return replace(marked(planned, holds_sensitive(written)), span=written.span)


def _may_equal(written: Value, planned: Value, verbatim: bool) -> bool:
    if isinstance(written, Map) and isinstance(planned, Map):
        keys = written.entries.keys()
        if verbatim and keys != planned.entries.keys():
            return False
        return all(_may_equal(written.entries[key], dig(planned, key), verbatim) for key in keys)
    if isinstance(written, Seq) and isinstance(planned, Seq):
        pairs = zip(written.items, planned.items, strict=False)
        is_as_long = len(written.items) == len(planned.items)
        return is_as_long and all(_may_equal(*pair, verbatim) for pair in pairs)
    if isinstance(written, String) and not verbatim and PurePath(written.text).is_absolute():
        return True  # the plan may have been made in another checkout
    is_comparable = isinstance(written, (String, Number, Bool)) and type(planned) is type(written)
    return not is_comparable or written == planned


def _is_reordered(written: Seq, planned: Seq) -> bool:
    """A set comes in the provider's order."""
    return len(written.items) == len(planned.items) and all(
        any(_may_equal(item, other, verbatim=False) for other in planned.items)
        for item in written.items
    )


def without_unset(value: Value) -> Value:
    """A plan spells out every attribute of a block. The files have only those that are set."""
    if isinstance(value, Seq):
        return replace(value, items=tuple(map(without_unset, value.items)))
    if not isinstance(value, Map):
        return value
    given = ((k, v) for k, v in value.entries.items() if not isinstance(v, Null) and v != Seq(()))
    return replace(value, entries={key: without_unset(item) for key, item in given})


def with_keys(expansion: Expansion, keys: list[Key]) -> Expansion:
    """For a `count` or a `for_each` that we could not work out."""
    known = {slot.key: slot for slot in expansion.slots if slot.exact_key}

    def slot(key: Key) -> Slot:
        if not isinstance(key, str):
            return Slot(key, {} if key is None else {"count": Map({"index": Number(key)})})
        item = opaque_from("each.value", expansion.value or NULL, String(key))
        return Slot(key, {"each": Map({"key": String(key), "value": item})})

    slots = tuple(known.get(key) or slot(key) for key in keys)
    return replace(expansion, slots=slots, condition=None, fault=None)
