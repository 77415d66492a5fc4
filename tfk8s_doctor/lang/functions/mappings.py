"""Functions on maps and objects."""

from collections.abc import Sequence
from dataclasses import replace

from tfk8s_doctor.lang.convert import convert
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import (
    blocked,
    expect,
    first_gap,
    function,
    kind_of,
    plain,
    untyped_unknown,
)
from tfk8s_doctor.lang.traversal import index
from tfk8s_doctor.lang.types import (
    DYNAMIC,
    STRING,
    CollectionType,
    ObjectType,
    TupleType,
    Type,
    list_of,
    map_of,
    object_of,
)
from tfk8s_doctor.lang.unify import member_types
from tfk8s_doctor.lang.values import (
    Map,
    Null,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    holds_sensitive,
    marked,
    opaque_from,
)


@function("merge", rest=DYNAMIC, nullable=True, copes="all", marks="shallow")
def merge(*arguments: Value) -> Value:
    present = [one for one in arguments if not isinstance(one, Null)]
    for argument in () if untyped_unknown(*present) else present:
        expect(argument, "map", "object")
    # merge takes a null, so nothing proves that an unset attribute is unknown.
    present = [
        opaque_from("merge", one) if isinstance(one, Unknown) and one.presumed else one
        for one in present
    ]
    gap = first_gap(*present)
    if isinstance(gap, Unknown):
        return blocked("merge", gap, type=_merged_type(arguments))
    if gap is not None:
        result = opaque_from("merge", *present, not_null=True)
        return replace(
            result,
            origins=opaque_from(
                "merge", *(one for one in present if isinstance(one, Opaque))
            ).origins,
            member=lambda name: _merged_member(present, name),
            sensitive=False,
        )
    maps = [one for one in present if isinstance(one, Map)]
    entries = {key: item for one in maps for key, item in one.entries.items()}
    if maps and all(kind_of(one) == "map" and one.type == maps[0].type for one in arguments):
        return Map(entries, "map", maps[0].element)
    return Map(entries)


def _merged_member(arguments: Sequence[Value], name: str) -> Value | None:
    for argument in reversed(arguments):
        if isinstance(argument, Opaque):
            return argument.member(name) if argument.member else None
        if isinstance(argument, Map) and name in argument.entries:
            return argument.entries[name]
    return None


def _merged_type(arguments: Sequence[Value]) -> Type:
    types = [one.type for one in arguments]
    if DYNAMIC in types or any(isinstance(one, Opaque) for one in arguments):
        return DYNAMIC
    if len(set(types)) == 1:
        return types[0]
    attributes: dict[str, Type] = {}
    for argument, own in zip(arguments, types, strict=True):
        if isinstance(argument, Map):
            attributes |= {key: item.type for key, item in argument.entries.items()}
        elif isinstance(argument, Unknown):
            if not isinstance(own, ObjectType):
                return DYNAMIC
            attributes |= dict(own.attributes)
    return object_of(attributes)


@function("lookup", DYNAMIC, STRING, rest=DYNAMIC, nullable=True, copes="all", marks="own")
def lookup(mapping: Value, key: Value, *default: Value) -> Value:
    return marked(_looked_up(mapping, key, default), mapping.sensitive or key.sensitive)


def _looked_up(mapping: Value, key: Value, default: Sequence[Value]) -> Value:
    if len(default) > 1:
        raise EvalError("it takes 2 or 3 arguments")
    if isinstance(mapping, Null) or isinstance(key, Null):
        raise EvalError("neither the map nor the key may be null")
    expect(mapping, "map", "object")
    if isinstance(mapping, Unknown):
        return _lookup_in_unknown(mapping, key, default)
    element: Type = DYNAMIC
    if isinstance(mapping, Map) and mapping.kind == "map":
        element = mapping.element
        default = tuple(convert(one, element) for one in default)
    if isinstance(key, (Unknown, Opaque)):
        result = blocked("lookup", key, mapping, *default, type=element)
        return marked(replace(result, not_null=False), holds_sensitive(mapping))
    if isinstance(mapping, Opaque) and isinstance(key, String):
        found = mapping.member(key.text) if mapping.member else None
        if found is not None or not default:
            return found or index(mapping, key)
        return blocked("lookup", mapping, key, *default)
    if isinstance(mapping, Map) and isinstance(key, String) and key.text in mapping.entries:
        return mapping.entries[key.text]
    return default[0] if default else index(mapping, key)


def _lookup_in_unknown(mapping: Unknown, key: Value, default: Sequence[Value]) -> Value:
    if mapping.presumed and default:
        return opaque_from("lookup", mapping, key, *default)
    if isinstance(key, String) and mapping.member:
        return mapping.member(key.text)
    found: Type = DYNAMIC
    if isinstance(mapping.type, CollectionType):
        found = mapping.type.element
        for one in default:
            convert(one, found)
    elif isinstance(mapping.type, ObjectType) and isinstance(key, String):
        attributes = dict(mapping.type.attributes)
        if key.text not in attributes and not default:
            raise EvalError("this object has no such attribute")
        found = attributes.get(key.text) or default[0].type
    return Unknown(mapping.origins, found)


@function("keys", DYNAMIC, copes="all", marks="shallow")
def keys(mapping: Value) -> Value:
    expect(mapping, "map", "object")
    if isinstance(mapping, Map):
        names = tuple(String(key) for key in sorted(mapping.entries))
        return Seq(names, "list", STRING) if mapping.kind == "map" else Seq(names)
    if isinstance(mapping, Unknown) and isinstance(mapping.type, ObjectType):
        return Seq(tuple(String(key) for key, _ in mapping.type.attributes))
    assert isinstance(mapping, (Unknown, Opaque))
    return blocked("keys", mapping, type=list_of(STRING) if kind_of(mapping) == "map" else DYNAMIC)


@function("values", DYNAMIC, copes="all", marks="shallow")
def values(mapping: Value) -> Value:
    expect(mapping, "map", "object")
    if isinstance(mapping, Map):
        items = tuple(mapping.entries[key] for key in sorted(mapping.entries))
        return Seq(items, "list", mapping.element) if mapping.kind == "map" else Seq(items)
    assert isinstance(mapping, (Unknown, Opaque))
    result: Type = DYNAMIC
    if isinstance(mapping.type, ObjectType):
        result = TupleType(member_types(mapping.type))
    elif isinstance(mapping.type, CollectionType):
        result = list_of(mapping.type.element)
    return blocked("values", mapping, type=result)


@function("zipmap", list_of(STRING), DYNAMIC, copes="all", marks="shallow")
def zipmap(names: Value, items: Value) -> Value:
    expect(items, "list", "tuple")
    listed = names.items if isinstance(names, Seq) else ()
    if gap := first_gap(names, items, *listed):
        result: Type = DYNAMIC
        if kind_of(items) == "list":
            result = map_of(member_types(items.type)[0])
        elif isinstance(items, Unknown) and items.type != DYNAMIC and not first_gap(names, *listed):
            result = _zipped(listed, [Null(one) for one in member_types(items.type)]).type
        return blocked("zipmap", gap, names, items, type=result)
    assert isinstance(items, Seq)
    zipped = _zipped(listed, items.items)
    if items.kind == "list":
        zipped = replace(zipped, kind="map", element=items.element)
    return marked(zipped, holds_sensitive(names))


def _zipped(names: Sequence[Value], items: Sequence[Value]) -> Map:
    texts = [name.text for name in names if isinstance(name, String)]
    if not len(texts) == len(names) == len(items):
        raise EvalError("it needs one key, which is not null, for each value")
    return Map(dict(zip(texts, items, strict=True)))


@plain("transpose", map_of(list_of(STRING)), returns=map_of(list_of(STRING)))
def transpose(lists: dict[str, list[str | None] | None]) -> dict[str, list[str]]:
    result: dict[str, list[str]] = {}
    for key, items in sorted(lists.items()):
        for item in [None] if items is None else items:
            if item is None:
                raise EvalError("nothing in the map may be null")
            result.setdefault(item, []).append(key)
    return result
