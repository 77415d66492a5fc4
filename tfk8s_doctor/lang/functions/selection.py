"""Functions that search collections and choose among values."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tfk8s_doctor.lang.choices import some_of
from tfk8s_doctor.lang.convert import convert
from tfk8s_doctor.lang.equality import equal
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import Gap, blocked, expect, first_gap, function, kind_of
from tfk8s_doctor.lang.functions.sequences import hidden_length
from tfk8s_doctor.lang.types import BOOL, DYNAMIC, NUMBER, STRING, Type, list_of
from tfk8s_doctor.lang.unify import member_types, unify
from tfk8s_doctor.lang.values import (
    TRUE,
    Bool,
    Null,
    Number,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    gaps,
    opaque_from,
    undecided,
)

_EMPTY = String("")


def _is_doubtful(value: Value) -> bool:
    """Whether Terraform may know if the value is null or empty, although we do not."""
    return isinstance(value, Opaque) or (isinstance(value, Unknown) and value.presumed)


def _is_filled(value: Opaque) -> bool:
    return any(isinstance(part, str) for part in value.parts)


def _undecidable(name: str, cause: Value, *arguments: Value, type: Type) -> Opaque:
    result = opaque_from(name, cause, *arguments, type=type, not_null=True)
    return replace(result, origins=opaque_from(name, cause).origins)


@function("coalesce", DYNAMIC, rest=DYNAMIC, nullable=True, copes="all")
def coalesce(*candidates: Value) -> Value:
    shared = unify(one.type for one in candidates)
    # A value that we cannot type may be what decides the type of the result.
    blind = any(_is_doubtful(one) and one.type == DYNAMIC for one in candidates)
    if shared is None and not any(isinstance(gap, Opaque) for gap in gaps(*candidates)):
        raise EvalError("all arguments must have the same type")
    shared = DYNAMIC if shared is None or (blind and shared != STRING) else shared
    left = [convert(one, shared) for one in candidates if not isinstance(one, Null)]
    left = [one for one in left if one != _EMPTY or shared != STRING]
    if not left:
        raise EvalError("every argument is null or empty")
    first = left[0]
    if isinstance(first, Opaque) and _is_filled(first):
        return first
    if _is_doubtful(first) and len(left) > 1:
        return _undecidable("coalesce", *left, type=shared)
    if isinstance(first, Unknown):
        return Unknown(first.origins, shared, not_null=shared != DYNAMIC)
    return first


@function("coalescelist", DYNAMIC, rest=DYNAMIC, nullable=True, copes="all")
def coalescelist(*candidates: Value) -> Value:
    for candidate in candidates:
        if isinstance(candidate, (Unknown, Opaque)):
            break
        expect(candidate, "list", "tuple")
    for position, candidate in enumerate(candidates):
        if _is_doubtful(candidate):
            return _undecidable("coalescelist", *candidates[position:], type=DYNAMIC)
        if isinstance(candidate, Unknown):
            return blocked("coalescelist", candidate)
        if isinstance(candidate, Seq) and candidate.items:
            return candidate
    raise EvalError("every list is empty")


@function("compact", list_of(STRING), copes="all")
def compact(strings: Value) -> Value:
    if not isinstance(strings, Seq):
        return undecided("compact", strings, type=strings.type, not_null=True)
    if any(isinstance(item, Unknown) and not item.presumed for item in strings.items):
        return undecided("compact", strings, type=strings.type, not_null=True)
    kept = tuple(item for item in strings.items if item not in (_EMPTY, Null()))
    doubts = [
        item
        for item in kept
        if _is_doubtful(item) and not (isinstance(item, Opaque) and _is_filled(item))
    ]
    if not doubts:
        return replace(strings, items=kept)
    seen = (opaque_from("compact", one) if isinstance(one, Unknown) else one for one in kept)
    return replace(some_of(replace(strings, items=tuple(seen)), doubts), type=strings.type)


@function("distinct", list_of(DYNAMIC), copes="all")
def distinct(sequence: Value) -> Value:
    missing = gaps(sequence)
    if not isinstance(sequence, Seq) or any(isinstance(gap, Unknown) for gap in missing):
        return undecided("distinct", sequence, type=sequence.type, not_null=True)
    result = replace(sequence, items=tuple(dict.fromkeys(sequence.items)))
    if missing and len(result.items) > 1:
        return replace(some_of(result, missing), type=sequence.type)
    return result


@function("contains", DYNAMIC, DYNAMIC, nullable=True, copes="all")
def contains(sequence: Value, wanted: Value) -> Value:
    if isinstance(sequence, Null):  # from Terraform 1.16, it can look for a null
        raise EvalError("the list must not be null")
    if isinstance(gap := first_gap(sequence, wanted), Unknown):
        return blocked("contains", gap, type=_unless_dynamic(BOOL, sequence, wanted))
    expect(sequence, "list", "set", "tuple")
    if isinstance(sequence, Opaque):
        return blocked("contains", sequence, wanted, type=BOOL)
    assert isinstance(sequence, Seq)
    verdicts = [equal(item, wanted) for item in sequence.items]
    if TRUE in verdicts:
        return TRUE
    gap = wanted if isinstance(wanted, Opaque) and verdicts else _least_certain(verdicts)
    return blocked("contains", gap, sequence, wanted, type=BOOL) if gap else Bool(False)


@function("index", DYNAMIC, DYNAMIC, copes="all")
def index(sequence: Value, wanted: Value) -> Value:
    if isinstance(gap := first_gap(sequence, wanted), Unknown):
        return blocked("index", gap, type=_unless_dynamic(NUMBER, sequence, wanted))
    expect(sequence, "list", "tuple")
    if isinstance(sequence, Opaque):
        return blocked("index()", sequence, wanted, type=NUMBER)
    assert isinstance(sequence, Seq)
    for position, item in enumerate(sequence.items):
        verdict = equal(item, wanted)
        if isinstance(verdict, (Unknown, Opaque)):
            return blocked("index()", verdict, sequence, wanted, type=NUMBER)
        if verdict == TRUE:
            return Number(position)
    raise EvalError("the value is not in the list")


def _unless_dynamic(result: Type, *arguments: Value) -> Type:
    return DYNAMIC if any(kind_of(one) == "dynamic" for one in arguments) else result


def _least_certain(verdicts: Sequence[Value]) -> Gap | None:
    """An opaque verdict may decide the matter in spite of an unknown one."""
    return next((one for one in verdicts if isinstance(one, Opaque)), None) or first_gap(*verdicts)


def _decided_by(name: str, decisive: bool, truths: Value) -> Value:
    items = truths.items if isinstance(truths, Seq) else (truths,)
    for position, item in enumerate(items):
        if isinstance(item, Unknown) and not decisive:  # alltrue stops at the first unknown
            items = items[: position + 1]
            break
    known = [item == TRUE for item in items if not isinstance(item, (Unknown, Opaque))]
    if decisive in known:
        return Bool(decisive)
    gap = _least_certain(items)
    return blocked(name, gap, truths, type=BOOL) if gap else Bool(not decisive)


function("alltrue", list_of(BOOL), copes="all")(partial(_decided_by, "alltrue", False))
function("anytrue", list_of(BOOL), copes="all")(partial(_decided_by, "anytrue", True))


@function("one", DYNAMIC, copes="all")
def one(sequence: Value) -> Value:
    expect(sequence, "list", "set", "tuple")
    members = member_types(sequence.type)
    found = members[0] if members else DYNAMIC
    if len(members) > 1 and not isinstance(sequence, Opaque):
        raise EvalError("there is more than one element")
    if gap := hidden_length(sequence):
        return replace(blocked("one", gap, sequence, type=found), not_null=False)
    assert isinstance(sequence, Seq)
    if len(sequence.items) > 1:
        raise EvalError("there is more than one element")
    return sequence.items[0] if sequence.items else Null(found)


@function("matchkeys", list_of(DYNAMIC), list_of(DYNAMIC), list_of(DYNAMIC), copes="all")
def matchkeys(items: Value, keys: Value, wanted: Value) -> Value:
    shared = unify([keys.type, wanted.type])
    if shared is None and not any(isinstance(gap, Opaque) for gap in gaps(keys, wanted)):
        raise EvalError("the keys and the search set must have the same type")
    if gap := first_gap(items, keys, wanted):
        return blocked("matchkeys", gap, items, keys, wanted, type=items.type)
    keys, wanted = convert(keys, shared or DYNAMIC), convert(wanted, shared or DYNAMIC)
    assert isinstance(items, Seq) and isinstance(keys, Seq) and isinstance(wanted, Seq)
    if len(items.items) != len(keys.items):
        raise EvalError("there must be one key for each value")
    if wanted.items and gaps(items, keys, wanted):
        return undecided("matchkeys", items, keys, wanted, type=items.type, not_null=True)
    sought = set(wanted.items)
    pairs = zip(items.items, keys.items, strict=True)
    return replace(items, items=tuple(item for item, key in pairs if key in sought))
