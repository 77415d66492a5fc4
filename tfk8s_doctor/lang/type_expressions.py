"""The `convert` function, whose second argument is a type and not a value."""

from dataclasses import replace

from tfk8s_doctor.hcl.syntax import Call, Expression, Literal, Name, ObjectOf, TupleOf
from tfk8s_doctor.lang.convert import convert
from tfk8s_doctor.lang.types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    TupleType,
    Type,
    list_of,
    map_of,
    object_of,
    set_of,
)
from tfk8s_doctor.lang.values import Opaque, Origin, Unknown, Value, holds_sensitive

_KEYWORDS = {"string": STRING, "number": NUMBER, "bool": BOOL, "any": DYNAMIC}
_COLLECTIONS = {"list": list_of, "set": set_of, "map": map_of}


def convert_to(value: Value, written: Expression) -> Value:
    try:
        wanted = _type(written)
    except LookupError:
        origin = Origin("function", "convert()", "has a type that we cannot follow", written.span)
        return Opaque(object(), (origin,), sensitive=holds_sensitive(value))
    if isinstance(value, Unknown):
        return convert(replace(value, type=DYNAMIC), wanted)
    return convert(value, wanted)


def _type(node: Expression) -> Type:
    """Raises LookupError for what is no type, and for an attribute with a default."""
    match node:
        case Name(name):
            return _KEYWORDS[name]
        case Call("tuple", (TupleOf(items),)):
            return TupleType(tuple(map(_type, items)))
        case Call("object", (ObjectOf() as members,)):
            return _object_type(members)
        case Call(name, (element,)):
            return _COLLECTIONS[name](_type(element))
    raise LookupError


def _object_type(node: ObjectOf) -> Type:
    attributes, optional = {}, []
    for key, declared in node.items:
        if not isinstance(key, Literal):
            raise LookupError
        match declared:
            case Call("optional", (inner,)):
                optional.append(str(key.value))
                declared = inner
        attributes[str(key.value)] = _type(declared)
    return object_of(attributes, optional)
