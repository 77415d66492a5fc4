"""Terraform's types. They are tuples, which are quick to compare however deep they are."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias

from tfk8s_doctor.model.fast_tuple import RecursiveTuple

SequenceKind: TypeAlias = Literal["list", "set", "tuple"]
MappingKind: TypeAlias = Literal["map", "object"]


class Primitive(RecursiveTuple):
    kind: Literal["string", "number", "bool", "dynamic"]


class CollectionType(RecursiveTuple):
    kind: Literal["list", "set", "map"]
    element: Type


class TupleType(RecursiveTuple):
    elements: tuple[Type, ...]
    kind: Literal["tuple"] = "tuple"


class ObjectType(RecursiveTuple):
    attributes: tuple[tuple[str, Type], ...]  # sorted by name
    optional: frozenset[str] = frozenset()  # only in type constraints
    kind: Literal["object"] = "object"


Type: TypeAlias = Primitive | CollectionType | TupleType | ObjectType

STRING = Primitive("string")
NUMBER = Primitive("number")
BOOL = Primitive("bool")
# Terraform's `any`, and also a type that we cannot tell: neither may cause an error.
DYNAMIC = Primitive("dynamic")


def list_of(element: Type) -> CollectionType:
    return CollectionType("list", element)


def set_of(element: Type) -> CollectionType:
    return CollectionType("set", element)


def map_of(element: Type) -> CollectionType:
    return CollectionType("map", element)


def object_of(attributes: Mapping[str, Type], optional: Iterable[str] = ()) -> ObjectType:
    return ObjectType(tuple(sorted(attributes.items())), frozenset(optional))
