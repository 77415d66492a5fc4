"""Functions that measure, cut and join lists and tuples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tfk8s_doctor.lang.convert import convert
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import (
    Gap,
    blocked,
    expect,
    first_gap,
    function,
    kind_of,
    limit_items,
    plain,
    untyped_unknown,
    whole,
)
from tfk8s_doctor.lang.functions.text import graphemes
from tfk8s_doctor.lang.types import DYNAMIC, NUMBER, STRING, TupleType, Type, list_of
from tfk8s_doctor.lang.unify import member_types, unify
from tfk8s_doctor.lang.values import (
    Map,
    Number,
    Numeric,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    gaps,
    marked,
    unknown_from,
)

LONGEST_RANGE = 1024  # Terraform's own limit
_SEQUENCES = ("list", "set", "tuple")


def hidden_length(value: Value) -> Gap | None:
    """What keeps us from counting a collection. Missing items of a set may coincide."""
    if isinstance(value, Seq) and value.kind == "set" and len(value.items) > 1:
        return first_gap(*gaps(value))
    return first_gap(value)


@function("length", DYNAMIC, copes="all", marks="shallow")
def length(value: Value) -> Value:
    expect(value, "string", "map", "object", *_SEQUENCES)
    if isinstance(value, Unknown) and kind_of(value) in ("tuple", "object"):
        return Number(len(member_types(value.type)))
    if gap := hidden_length(value):
        return blocked("length", gap, value, type=NUMBER)
    if isinstance(value, String):
        return Number(len(graphemes(value.text)))
    assert isinstance(value, (Seq, Map))
    return Number(len(value.items if isinstance(value, Seq) else value.entries))


@function("concat", DYNAMIC, rest=DYNAMIC, copes="all", marks="shallow")
def concat(*sequences: Value) -> Value:
    for sequence in () if untyped_unknown(*sequences) else sequences:
        if isinstance(sequence, Unknown) and kind_of(sequence) == "list":
            # Terraform looks no further.
            break
        expect(sequence, "list", "tuple")
    shared = None
    if all(kind_of(sequence) == "list" for sequence in sequences):
        shared = unify(sequence.type for sequence in sequences)
    if gap := first_gap(*sequences):
        if shared is None and all(
            isinstance(one, Seq) or kind_of(one) == "tuple" for one in sequences
        ):
            shared = TupleType(tuple(own for one in sequences for own in _item_types(one)))
        return blocked("concat", gap, *sequences, type=shared or DYNAMIC)
    known = [one for one in sequences if isinstance(one, Seq)]
    limit_items(sum(len(one.items) for one in known))
    items = tuple(item for one in known for item in one.items)
    result = Seq(items, kind_certain=all(one.kind_certain for one in known))
    return convert(result, shared) if shared else result


def _item_types(sequence: Value) -> Sequence[Type]:
    if isinstance(sequence, Seq):
        return [item.type for item in sequence.items]
    return member_types(sequence.type)


def _size(sequence: Value) -> int | None:
    if isinstance(sequence, Seq):
        return len(sequence.items)
    fixed = isinstance(sequence, Unknown) and kind_of(sequence) == "tuple"
    return len(member_types(sequence.type)) if fixed else None


@function("flatten", DYNAMIC, copes="all", marks="own")
def flatten(nested: Value) -> Value:
    expect(nested, *_SEQUENCES)
    found = list(_flattened(nested))
    sensitive = any(isinstance(one, Seq) or _may_nest(one) for one in found if one.sensitive)
    hiding = [gap for one in found if (gap := hidden_length(one)) and _may_nest(one)]
    if gap := first_gap(*hiding):
        return marked(blocked("flatten", gap, nested), sensitive)
    return Seq(tuple(one for one in found if not isinstance(one, Seq)), sensitive=sensitive)


def _flattened(value: Value) -> Iterator[Value]:
    """Each sequence, and then what it holds."""
    yield value
    if isinstance(value, Seq):
        for item in value.items:
            yield from _flattened(item)


def _may_nest(value: Value) -> bool:
    missing = isinstance(value, (Unknown, Opaque))
    return kind_of(value) in _SEQUENCES or (missing and value.type == DYNAMIC)


@function("element", DYNAMIC, NUMBER, copes="all", marks="shallow")
def element(sequence: Value, position: Value) -> Value:
    expect(sequence, "list", "tuple")
    if isinstance(position, Number) and _size(sequence) == 0:
        raise EvalError("the list is empty")
    if isinstance(position, Number) and isinstance(sequence, Seq):
        return sequence.items[whole(position) % len(sequence.items)]
    types = member_types(sequence.type)
    found = types[0] if kind_of(sequence) == "list" else DYNAMIC
    if isinstance(position, Number) and kind_of(sequence) == "tuple" and types:
        found = types[whole(position) % len(types)]
    gap = first_gap(sequence, position)
    assert gap is not None
    return replace(blocked("element", gap, sequence, position, type=found), not_null=False)


@function("slice", DYNAMIC, NUMBER, NUMBER, copes="all", marks="shallow")
def slice_(sequence: Value, start: Value, end: Value) -> Value:
    if untyped_unknown(sequence):
        return unknown_from(sequence)
    expect(sequence, "list", "tuple")
    bounds = [0, *(whole(bound) for bound in (start, end) if isinstance(bound, Number))]
    if (size := _size(sequence)) is not None:
        bounds.append(size)
    if bounds != sorted(bounds):
        raise EvalError("the start and the end must be in order, and inside the list")
    if gap := first_gap(sequence, start, end):
        result = sequence.type if kind_of(sequence) == "list" else DYNAMIC
        if kind_of(sequence) == "tuple" and not first_gap(start, end):
            result = TupleType(member_types(sequence.type)[bounds[1] : bounds[2]])
        return blocked("slice", gap, sequence, start, end, type=result)
    assert isinstance(sequence, Seq)
    return replace(sequence, items=sequence.items[bounds[1] : bounds[2]])


@function("reverse", DYNAMIC, copes="all", marks="shallow")
def reverse(sequence: Value) -> Value:
    expect(sequence, *_SEQUENCES)
    if isinstance(gap := hidden_length(sequence), Opaque) and isinstance(sequence, Seq):
        return blocked("reverse", gap, sequence, type=list_of(sequence.element))
    if isinstance(sequence, Seq):
        backwards = replace(sequence, items=sequence.items[::-1])
        return replace(backwards, kind="list") if sequence.kind == "set" else backwards
    assert isinstance(sequence, (Unknown, Opaque))
    members = member_types(sequence.type)
    result: Type = list_of(members[0]) if kind_of(sequence) in ("list", "set") else DYNAMIC
    if kind_of(sequence) == "tuple":
        result = TupleType(members[::-1])
    return blocked("reverse", sequence, type=result)


@function("chunklist", list_of(DYNAMIC), NUMBER, copes="all", marks="shallow")
def chunklist(sequence: Value, size: Value) -> Value:
    if gap := first_gap(sequence, size):
        return blocked("chunklist", gap, sequence, size, type=list_of(sequence.type))
    assert isinstance(sequence, Seq)
    if whole(size) < 0:
        raise EvalError("the size must not be negative")
    items = sequence.items
    step = whole(size) or len(items) or 1
    chunks = (items[at : at + step] for at in range(0, len(items), step))
    return Seq(tuple(Seq(one, "list", sequence.element) for one in chunks), "list", sequence.type)


@function("sort", list_of(STRING), copes="all")
def sort(sequence: Value) -> Value:
    if isinstance(sequence, (Unknown, Opaque)):
        return blocked("sort", sequence, type=list_of(STRING))
    assert isinstance(sequence, Seq)
    gap = first_gap(*sequence.items)
    if isinstance(gap, Unknown):
        return replace(sequence, items=tuple(Unknown(gap.origins, STRING) for _ in sequence.items))
    if gap is not None:
        alone = len(sequence.items) == 1
        return sequence if alone else blocked("sort", gap, sequence, type=list_of(STRING))
    strings = [item for item in sequence.items if isinstance(item, String)]
    if len(strings) != len(sequence.items):
        raise EvalError("a null cannot be sorted")
    return replace(sequence, items=tuple(sorted(strings, key=lambda item: item.text)))


@plain("range", NUMBER, rest=NUMBER, returns=list_of(NUMBER))
def range_(*bounds: Numeric) -> list[Numeric]:
    if len(bounds) > 3:
        raise EvalError("it takes 1, 2 or 3 arguments")
    start, end = bounds[:2] if len(bounds) > 1 else (0, bounds[0])
    step = bounds[2] if len(bounds) == 3 else -1 if end < start else 1
    if (end < start) if step >= 0 else (end > start):
        raise EvalError("the step leads away from the end")
    count = 0 if start == end else -((start - end) // step) if step else LONGEST_RANGE + 1
    if count > LONGEST_RANGE:
        raise EvalError(f"it gives at most {LONGEST_RANGE} numbers")
    return [start + step * position for position in range(count)]
