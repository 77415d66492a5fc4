"""Terraform's type conversions, and the collections that need one to be built."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.numbers import is_decimal, number_text, parse_number
from tfk8s_doctor.lang.types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    CollectionType,
    ObjectType,
    Primitive,
    TupleType,
    Type,
    object_of,
)
from tfk8s_doctor.lang.unify import member_types, unify
from tfk8s_doctor.lang.values import (
    Bool,
    Map,
    Null,
    Number,
    Numeric,
    Opaque,
    Origin,
    Seq,
    String,
    Unknown,
    Value,
    gaps,
    holds_sensitive,
    undecided,
)

_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def convert(value: Value, wanted: Type) -> Value:
    """Raises EvalError where Terraform would refuse, which it never does for an opaque value."""
    if wanted.kind == "dynamic":
        return value
    if isinstance(value, (Null, Unknown, Opaque)):
        return _retyped(value, wanted)
    if isinstance(wanted, Primitive):
        return value if value.type.kind == wanted.kind else _to_primitive(value, wanted)
    if isinstance(value, Seq) and wanted.kind in ("list", "set", "tuple"):
        result = _to_sequence(value, wanted)
    elif isinstance(value, Map) and isinstance(wanted, ObjectType):
        result = _to_object(value, wanted)
    elif isinstance(value, Map) and wanted.kind == "map":
        result = make_map(value.entries, member_types(wanted)[0] if value.entries else DYNAMIC)
        if not value.entries:
            result = replace(result, element=member_types(_settled(value.type, wanted))[0])
    else:
        raise _mismatch(value, wanted)
    return replace(result, span=value.span, sensitive=value.sensitive or result.sensitive)


def to_text(value: String | Number | Bool) -> str:
    if isinstance(value, String):
        return value.text
    if isinstance(value, Bool):
        return "true" if value.truth else "false"
    return number_text(value.number)


def type_name(value: Value) -> str:
    if isinstance(value, Null):
        return "null"
    if isinstance(value, (Seq, Map)):
        return value.kind
    return "value" if value.type == DYNAMIC else value.type.kind


def elements(collection: Seq | Map) -> Iterator[tuple[Value, Value]]:
    """Keys and items, in the order in which a `for` visits them."""
    if isinstance(collection, Map):
        return ((String(key), collection.entries[key]) for key in sorted(collection.entries))
    if collection.kind == "set":
        return ((item, item) for item in collection.items)
    return ((Number(position), item) for position, item in enumerate(collection.items))


def make_list(values: Iterable[Value], element: Type = DYNAMIC) -> Seq:
    items, element = _of_one_type(list(values), element)
    return Seq(tuple(items), "list", element)


def make_map(entries: Mapping[str, Value], element: Type = DYNAMIC) -> Map:
    items, element = _of_one_type(list(entries.values()), element)
    return Map(dict(zip(entries, items, strict=True)), "map", element)


def make_set(values: Iterable[Value], element: Type = DYNAMIC) -> Seq:
    """One sensitive item makes the whole set sensitive. No two unknown items are the same."""
    items, element = _of_one_type(list(values), element)
    if sensitive := holds_sensitive(*items):
        items = [unmarked(item) for item in items]
    distinct: dict[object, Value] = {}
    for item in items:
        unsure = any(isinstance(gap, Unknown) for gap in gaps(item))
        distinct.setdefault(object() if unsure else item, item)
    return Seq(tuple(sorted(distinct.values(), key=_rank)), "set", element, sensitive=sensitive)


def unmarked(value: Value) -> Value:
    """The value with nothing in it sensitive."""
    if isinstance(value, Seq):
        return replace(value, items=tuple(map(unmarked, value.items)), sensitive=False)
    if isinstance(value, Map):
        entries = {key: unmarked(item) for key, item in value.entries.items()}
        return replace(value, entries=entries, sensitive=False)
    return replace(value, sensitive=False) if value.sensitive else value


def _mismatch(value: Value, wanted: Type) -> EvalError:
    found = value.type.kind if isinstance(value, Null) else type_name(value)
    return EvalError(f"{wanted.kind} required, but this is of type {found}")


def _to_primitive(value: Value, wanted: Type) -> Value:
    result: Value
    if wanted == STRING and isinstance(value, (Number, Bool)):
        result = String(to_text(value))
    elif not isinstance(value, String):
        raise _mismatch(value, wanted)
    elif wanted == BOOL and value.text in _TRUTHS:
        result = Bool(_TRUTHS[value.text])
    elif wanted == NUMBER and (amount := parse_number(value.text)) is not None:
        result = Number(amount)
    elif wanted == NUMBER and (is_decimal(value.text) or value.text.lstrip("+-") in ("Inf", "inf")):
        result = Opaque(object(), (Origin("other", "a number", "is too large to compute"),), NUMBER)
    else:
        raise EvalError(f"{wanted.kind} required, but this string does not spell one")
    return replace(result, span=value.span, sensitive=value.sensitive)


def _to_sequence(value: Seq, wanted: Type) -> Value:
    if isinstance(wanted, TupleType):
        if value.kind != "tuple" and value.kind_certain:
            raise _mismatch(value, wanted)
        if len(value.items) != len(wanted.elements):
            raise EvalError(f"a tuple of {len(wanted.elements)} required")
        return Seq(tuple(map(convert, value.items, wanted.elements)))
    element = member_types(wanted)[0]
    if value.kind != "tuple":
        if value.kind_certain and not _fits(value.element, element):
            raise _mismatch(Null(value.element), element)
        element = _settled(value.element, element) if not value.items else element
    if wanted.kind == "set":
        return make_set(value.items, element)
    result = make_list(value.items, element)
    if value.kind == "set" and len(value.items) > 1 and gaps(value):
        # Missing items may coincide, or sort anywhere.
        return undecided("tolist", value, type=result.type, not_null=True)
    return result


def _to_object(value: Map, wanted: ObjectType) -> Map:
    entries: dict[str, Value] = {}
    for name, member in wanted.attributes:
        if name in value.entries:
            entries[name] = convert(value.entries[name], member)
        elif name in wanted.optional:
            entries[name] = Null(_settled(DYNAMIC, member))
        else:
            raise EvalError(f'the attribute "{name}" is required')
    return Map(entries)


def _of_one_type(items: list[Value], element: Type) -> tuple[Sequence[Value], Type]:
    items = [convert(item, element) for item in items]
    if not items or not _is_open(element):
        return items, _settled(DYNAMIC, element)
    types = [item.type for item in items]
    shared = unify(one for one in types if one != DYNAMIC)
    if shared is None:
        if any(isinstance(gap, Opaque) for gap in gaps(*items)):
            return items, DYNAMIC
        raise EvalError("all elements must have the same type")
    # An opaque item of no known type may be what decides the type of them all.
    blind = [isinstance(item, Opaque) and item.type == DYNAMIC for item in items]
    if shared == STRING:
        blind = [False] * len(items)
    converted = [
        item if skip or own == shared else convert(item, shared)
        for item, own, skip in zip(items, types, blind, strict=True)
    ]
    return converted, DYNAMIC if any(blind) else shared


def _retyped(value: Null | Unknown | Opaque, wanted: Type) -> Value:
    if isinstance(value, Opaque) and value.member:
        value = replace(value, member=partial(_converted_member, value.member, wanted))
    if value.type == wanted:
        return value
    if not _fits(value.type, wanted):
        if not isinstance(value, Opaque) and not (isinstance(value, Unknown) and value.presumed):
            raise _mismatch(value, wanted)
        return replace(value, type=_settled(DYNAMIC, wanted))
    if isinstance(value, Opaque) and value.parts:
        return replace(value, type=wanted, parts=())
    return replace(value, type=_settled(value.type, wanted))


def _converted_member(
    member: Callable[[str], Value | None], wanted: Type, name: str
) -> Value | None:
    """Of an object that we know in part. One that does not fit is left unseen."""
    if isinstance(wanted, ObjectType):
        kind = dict(wanted.attributes).get(name)
    else:
        kind = member_types(wanted)[0] if wanted.kind == "map" else None
    if kind is None or (given := member(name)) is None:
        return None
    try:
        return convert(given, kind)
    except EvalError:
        return None


def _fits(given: Type, wanted: Type) -> bool:
    """Whether some value of the given type can be converted."""
    if DYNAMIC in (given, wanted):
        return True
    if isinstance(given, Primitive) and isinstance(wanted, Primitive):
        return given == wanted or STRING in (given, wanted)
    members = member_types(given)
    if isinstance(wanted, CollectionType):
        sources = ("map", "object") if wanted.kind == "map" else ("list", "set", "tuple")
        return given.kind in sources and all(_fits(one, wanted.element) for one in members)
    if isinstance(wanted, TupleType):
        same_shape = given.kind == "tuple" and len(members) == len(wanted.elements)
        return same_shape and all(map(_fits, members, wanted.elements))
    if isinstance(wanted, ObjectType) and isinstance(given, ObjectType):
        own = dict(given.attributes)
        return all(
            _fits(own[name], member) if name in own else name in wanted.optional
            for name, member in wanted.attributes
        )
    return (given.kind, wanted.kind) == ("map", "object")


def _settled(given: Type, wanted: Type) -> Type:
    """The wanted type, with nothing optional, and each `any` filled in from the given one."""
    if isinstance(wanted, CollectionType):
        return CollectionType(
            wanted.kind, _settled(unify(member_types(given)) or DYNAMIC, wanted.element)
        )
    if isinstance(wanted, TupleType):
        known = dict(enumerate(member_types(given)))
        places = enumerate(wanted.elements)
        return TupleType(tuple(_settled(known.get(at, DYNAMIC), one) for at, one in places))
    if isinstance(wanted, ObjectType):
        own = dict(given.attributes) if isinstance(given, ObjectType) else {}
        return object_of(
            {name: _settled(own.get(name, DYNAMIC), one) for name, one in wanted.attributes}
        )
    return given if wanted == DYNAMIC else wanted


def _is_open(constraint: Type) -> bool:
    return constraint == DYNAMIC or any(map(_is_open, member_types(constraint)))


def _rank(item: Value) -> tuple[int, str | Numeric]:
    match item:
        case Bool():
            return 0, item.truth
        case Number():
            return 0, item.number
        case String():
            return 1, item.text
        case Seq() | Map():
            return 2, _spelling(item)
    return (4 if isinstance(item, Null) else 3), 0


def _spelling(value: Value) -> str:
    """Sets of collections are sorted by such a text."""
    match value:
        case String():
            return json.dumps(value.text, ensure_ascii=False)
        case Number():
            return to_text(value)
        case Bool():
            return "T" if value.truth else "F"
        case Seq() | Map():
            brackets = {"map": "{}", "list": "[]", "set": "[]"}.get(value.kind, "<>")
            inner = "".join(
                (f"{_spelling(key)}:" if value.kind == "map" else "") + f"{_spelling(item)};"
                for key, item in elements(value)
            )
            return brackets[0] + inner + brackets[1]
    return "~" if isinstance(value, Null) else "?"
