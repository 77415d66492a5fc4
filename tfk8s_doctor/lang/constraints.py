"""Types as they are written, with the defaults of their `optional()` attributes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import field, replace

from tfk8s_doctor.hcl.syntax import Call, Expression, Literal, Name, ObjectOf, TupleOf
from tfk8s_doctor.lang.budget import LimitError
from tfk8s_doctor.lang.convert import convert
from tfk8s_doctor.lang.types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    CollectionType,
    TupleType,
    Type,
    list_of,
    map_of,
    object_of,
    set_of,
)
from tfk8s_doctor.lang.values import (
    NULL,
    Map,
    Null,
    Opaque,
    Origin,
    Seq,
    Unknown,
    Value,
    holds_sensitive,
)
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

_KEYWORDS: dict[str, Type] = {
    "string": STRING,
    "number": NUMBER,
    "bool": BOOL,
    "any": DYNAMIC,
    "list": list_of(DYNAMIC),
    "map": map_of(DYNAMIC),
}
_COLLECTIONS = {"list": list_of, "set": set_of, "map": map_of}


@fast_dataclass
class Constraint:
    type: Type = DYNAMIC
    # By attribute name or tuple position; a collection's element is under "*".
    parts: Mapping[str | int, Constraint] = field(default_factory=dict)
    defaults: Mapping[str, Value] = field(default_factory=dict)

    def apply(self, value: Value) -> Value:
        """Raises EvalError for a value that does not fit."""
        return value if self.type == DYNAMIC else convert(self._filled(value), self.type)

    def _part(self, key: str | int, value: Value) -> Value:
        part = self.parts.get("*" if isinstance(self.type, CollectionType) else key)
        return part._filled(value) if part else value

    def _filled(self, value: Value) -> Value:
        if not self.parts:
            return value
        if isinstance(value, Seq):
            items = tuple(self._part(position, item) for position, item in enumerate(value.items))
            return replace(value, items=items, kind="tuple", element=DYNAMIC)
        if isinstance(value, Opaque) and (member := value.member):
            return replace(value, member=lambda name: self._member(name, member(name)))
        if not isinstance(value, Map):
            return value
        names = {**value.entries, **self.defaults}
        entries = {name: self._entry(name, value.entries.get(name, NULL)) for name in names}
        return replace(value, entries=entries, kind="object", element=DYNAMIC)

    def _entry(self, name: str, given: Value) -> Value:
        value = self.defaults.get(name, given) if isinstance(given, Null) else given
        return self._part(name, value)

    def _member(self, name: str, given: Value | None) -> Value | None:
        return None if given is None else self._entry(name, given)


def read_constraint(node: Expression | None, evaluate: Callable[[Expression], Value]) -> Constraint:
    if node is None:
        return Constraint()
    keyword = node.name if isinstance(node, Name) else _text(node)
    if keyword in _KEYWORDS:
        return Constraint(_KEYWORDS[keyword])
    if isinstance(node, Call) and len(node.arguments) == 1:
        inner = node.arguments[0]
        if node.name in _COLLECTIONS:
            element = read_constraint(inner, evaluate)
            return Constraint(
                _COLLECTIONS[node.name](element.type), {"*": element} if element.parts else {}
            )
        if node.name == "tuple" and isinstance(inner, TupleOf):
            items = [read_constraint(item, evaluate) for item in inner.items]
            parts: dict[str | int, Constraint] = {
                at: item for at, item in enumerate(items) if item.parts
            }
            return Constraint(TupleType(tuple(item.type for item in items)), parts)
        if node.name == "object" and isinstance(inner, ObjectOf):
            return _object_constraint(inner, evaluate)
    raise InputError("this is not a type, such as string or list(number)", node.span)


def convert_to(value: Value, written: Expression, evaluate: Callable[[Expression], Value]) -> Value:
    """The `convert` function, whose second argument is a type and not a value."""
    try:
        constraint = read_constraint(written, evaluate)
    except LimitError:
        raise
    except InputError:
        origin = Origin("function", "convert()", "has a type that we cannot follow", written.span)
        return Opaque(object(), (origin,), sensitive=holds_sensitive(value))
    return constraint.apply(replace(value, type=DYNAMIC) if isinstance(value, Unknown) else value)


def _text(node: Expression) -> str | None:
    return node.value if isinstance(node, Literal) and isinstance(node.value, str) else None


def _object_constraint(node: ObjectOf, evaluate: Callable[[Expression], Value]) -> Constraint:
    parts: dict[str | int, Constraint] = {}
    defaults: dict[str, Value] = {}
    optional = []
    for key, declared in node.items:
        name = _text(key)
        if name is None:
            raise InputError("an attribute of an object type needs a plain name", key.span)
        if isinstance(declared, Call) and declared.name == "optional" and declared.arguments:
            optional.append(name)
            if len(declared.arguments) > 1:
                defaults[name] = evaluate(declared.arguments[1])
            declared = declared.arguments[0]
        parts[name] = read_constraint(declared, evaluate)
    types = {str(name): part.type for name, part in parts.items()}
    return Constraint(object_of(types, optional), parts, defaults)
