"""Attribute access and indexing."""

from dataclasses import replace

from tfk8s_doctor.lang.convert import convert, to_text, type_name
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.outputs import MissingOutput, Outputs
from tfk8s_doctor.lang.types import (
    DYNAMIC,
    NUMBER,
    STRING,
    CollectionType,
    ObjectType,
    TupleType,
    Type,
)
from tfk8s_doctor.lang.values import (
    NULL,
    Map,
    Null,
    Number,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    marked,
    opaque_from,
    unknown_from,
)
from tfk8s_doctor.model.fast_tuple import NamedTuple


class Unexpanded(NamedTuple):
    """The identity of a resource or module whose instances we cannot list."""

    address: str
    key: Value  # of the one instance that stands for them
    instance: Value


def attribute(target: Value, name: str) -> Value:
    if isinstance(target, Map) and name in target.entries:
        return marked(target.entries[name], target.sensitive)
    if isinstance(target, Seq):
        raise EvalError(f'a {target.kind} has no attribute "{name}"')
    return index(target, String(name))


def index(target: Value, key: Value) -> Value:
    return marked(_element(target, key), target.sensitive or key.sensitive)


def dig(value: Value, *path: str | int) -> Value:
    """The value at a path, or null where the path leads nowhere."""
    try:
        for step in path:
            if type(value) is Map and isinstance(step, str):
                if step not in value.entries:
                    return NULL
                value = marked(value.entries[step]) if value.sensitive else value.entries[step]
            elif type(value) is Null:
                return NULL
            else:
                value = index(value, String(step) if isinstance(step, str) else Number(step))
    except EvalError:
        return NULL
    return value


def _element(target: Value, key: Value) -> Value:
    if isinstance(key, Null):
        raise EvalError("an index must not be null")
    if isinstance(target, Opaque):
        return _of_opaque(target, key)
    if isinstance(target, Unknown):
        return _of_unknown(target, key)
    if not isinstance(target, (Map, Seq)):
        what = "null" if isinstance(target, Null) else f"a {type_name(target)}"
        raise EvalError(f"{what} has no attribute or element{_quoted(key)}")
    if isinstance(target, Seq) and target.kind == "set":
        raise EvalError("a set cannot be indexed")
    if isinstance(key, Unknown):
        return unknown_from(key, type=target.element)
    if isinstance(key, Opaque):
        return opaque_from("index", target, key, type=target.element)
    if isinstance(target, Map):
        name = key if isinstance(key, String) else convert(key, STRING)
        if isinstance(name, String) and name.text in target.entries:
            return target.entries[name.text]
        if isinstance(target.entries, Outputs) and isinstance(key, String) and not key.sensitive:
            raise MissingOutput(target.entries, key.text)
        raise EvalError(f"this {target.kind} has no key{_quoted(key)}")
    position = key if isinstance(key, Number) else convert(key, NUMBER)
    if isinstance(position, Number) and position.number in range(len(target.items)):
        return target.items[int(position.number)]
    raise EvalError(f"this {target.kind} of {len(target.items)} has no element{_quoted(key)}")


def _of_opaque(target: Opaque, key: Value) -> Value:
    if isinstance(target.identity, Unexpanded) and key == target.identity.key:
        return target.identity.instance
    if isinstance(key, Unknown):
        return unknown_from(key)
    if target.member and isinstance(key, String):
        found = target.member(key.text)
        if found is not None:
            return found
    return opaque_from("index", target, key, type=_element_type(target.type, key))


def _of_unknown(target: Unknown, key: Value) -> Value:
    if target.member and isinstance(key, (String, Number)):
        return target.member(key.text if isinstance(key, String) else int(key.number))
    element_type = _element_type(target.type, key)
    return replace(target, type=element_type, not_null=False, prefix="", member=None)


def _element_type(container: Type, key: Value) -> Type:
    if isinstance(container, CollectionType):
        return container.element
    if isinstance(container, ObjectType) and isinstance(key, String):
        return dict(container.attributes).get(key.text, DYNAMIC)
    if isinstance(container, TupleType) and isinstance(key, Number):
        return dict(enumerate(container.elements)).get(int(key.number), DYNAMIC)
    return DYNAMIC


def _quoted(key: Value) -> str:
    if key.sensitive or not isinstance(key, (String, Number)):
        return " with that key"
    return f' "{to_text(key)}"'
