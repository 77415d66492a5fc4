"""The one type that several others can all be converted to."""

from collections.abc import Iterable

from tfk8s_doctor.lang.types import (
    DYNAMIC,
    STRING,
    CollectionType,
    ObjectType,
    Primitive,
    TupleType,
    Type,
    list_of,
    map_of,
    object_of,
    set_of,
)


def unify(types: Iterable[Type]) -> Type | None:
    """None if there is no such type."""
    distinct = list(dict.fromkeys(types))
    settled = [one for one in distinct if one != DYNAMIC]
    if len(distinct) == 1 or not settled:
        return distinct[0] if distinct else DYNAMIC
    if all(isinstance(one, Primitive) for one in settled):
        if STRING in settled or len(settled) == 1:
            return STRING if STRING in settled else settled[0]
        return DYNAMIC if DYNAMIC in distinct else None
    if DYNAMIC in distinct:
        return DYNAMIC
    kinds = {one.kind for one in settled}
    if kinds <= {"map", "object"}:
        return _unify_mappings(settled)
    if kinds <= {"list", "set", "tuple"}:
        return _unify_sequences(settled)
    return None


def member_types(container: Type) -> tuple[Type, ...]:
    match container:
        case CollectionType():
            return (container.element,)
        case TupleType():
            return container.elements
        case ObjectType():
            return tuple(member for _, member in container.attributes)
    return ()


def _unify_mappings(types: list[Type]) -> Type | None:
    names = {tuple(dict(one.attributes)) if isinstance(one, ObjectType) else None for one in types}
    if len(names) == 1 and (shared := names.pop()) is not None:
        columns = _unify_columns(types)
        return None if columns is None else object_of(dict(zip(shared, columns, strict=True)))
    element = _unify_members(types)
    return None if element is None else map_of(element)


def _unify_sequences(types: list[Type]) -> Type | None:
    kinds = {one.kind for one in types}
    if kinds == {"tuple"} and len({len(member_types(one)) for one in types}) == 1:
        columns = _unify_columns(types)
        return None if columns is None else TupleType(columns)
    element = _unify_members(types)
    if element is None:
        return None
    return set_of(element) if "set" in kinds and "list" not in kinds else list_of(element)


def _unify_members(types: list[Type]) -> Type | None:
    return unify(member for one in types for member in member_types(one))


def _unify_columns(types: list[Type]) -> tuple[Type, ...] | None:
    columns = [unify(column) for column in zip(*map(member_types, types), strict=True)]
    return None if None in columns else tuple(one for one in columns if one is not None)
