"""The Terraform type that the provider makes of a schema node."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Literal, TypeAlias

from tfk8s_doctor.kube.builtin.definitions import OBJECT_META, schema_of
from tfk8s_doctor.kube.schema import UNSEEN, KindSchema, Node, has_default

# "dynamic" takes any value. "unseen" is a node that we cannot read.
Form: TypeAlias = Literal["string", "number", "bool", "list", "map", "object", "dynamic", "unseen"]
_PRIMITIVES: Mapping[str, Form] = {
    "string": "string",
    "integer": "number",
    "number": "number",
    "boolean": "bool",
}
_BUILTIN_PACKAGES = (
    "io.k8s.api.",
    "io.k8s.apimachinery.",
    "io.k8s.apiextensions-apiserver.",
    "io.k8s.kube-aggregator.",
)
_TEXT: Node = {"type": "string"}


class Expected:
    """A schema node's type. It caches its children, since all objects of a kind share them."""

    def __init__(self, node: Node, schema: KindSchema) -> None:
        # The name of a built-in type; empty in a CRD, which has no names.
        self.definition: str = node.get("$ref", "")
        self.written = node  # which may be only a reference
        if self.definition:
            node = schema.definitions.get(self.definition, {UNSEEN: True})
        self.node = node
        self.schema = schema
        self.form = _form(node, self.definition)
        self.fields: Mapping[str, Node] = node.get("properties", {})
        self.is_builtin = self.definition.startswith(_BUILTIN_PACKAGES)
        self.is_quantity = self.definition.endswith(".resource.Quantity")
        self.is_int_or_string = node.get("format") == "int-or-string" or (
            "type" not in node and node.get("x-kubernetes-int-or-string") is True
        )
        # A string that is stored as it is sent, and one that has no further keywords either.
        self.is_text = (
            node.get("type") == "string"
            and not node.keys() & {"format", UNSEEN}
            and not (self.definition or self.is_int_or_string)
        )
        self.is_any_text = self.is_text and len(node) == 1
        self._below: dict[str, Expected] = {}

    @classmethod
    def of(cls, schema: KindSchema) -> Expected:
        if cls not in schema.derived:
            schema.derived[cls] = cls(schema.root, schema)
        root: Expected = schema.derived[cls]
        return root

    @classmethod
    def metadata(cls) -> Expected:
        return cls.of(schema_of(OBJECT_META, None))

    @cached_property
    def as_manifest(self) -> Expected:
        """The provider supplies the three fields that every kind has."""
        if self.form != "object" or self.definition:
            return self
        fields = {**self.fields, "apiVersion": _TEXT, "kind": _TEXT, "metadata": {}}
        return Expected({**self.node, "properties": fields}, self.schema)

    @cached_property
    def element(self) -> Expected:
        """Of a list or a map."""
        node = self.node.get("items" if self.form == "list" else "additionalProperties")
        return Expected({UNSEEN: True} if node is None else node, self.schema)

    @cached_property
    def defaulted(self) -> list[str]:
        return [name for name, node in self.fields.items() if has_default(node)]

    @cached_property
    def has_open_part(self) -> bool | None:
        """A list with one is a tuple to the provider. None where we cannot read all of it."""
        forms = {inner.form for inner in self.descendants()}
        return "dynamic" in forms or (None if "unseen" in forms else False)

    def field(self, name: str) -> Expected:
        try:
            return self._below[name]
        except KeyError:
            return self._below.setdefault(name, Expected(self.fields[name], self.schema))

    def descendants(self) -> list[Expected]:
        """Itself and each type below it, once."""
        found, named = [self], {self.definition}
        for current in found:
            inner = [current.element] if current.form in ("list", "map") else []
            for child in (*inner, *map(current.field, current.fields)):
                if not child.definition or child.definition not in named:
                    named.add(child.definition)
                    found.append(child)
        return found


def _form(node: Node, definition: str) -> Form:
    declared = node.get("type", "")
    if declared in _PRIMITIVES:
        return _PRIMITIVES[declared]
    if UNSEEN in node:
        return "unseen"
    if definition.endswith(".JSONSchemaProps"):
        return "dynamic"
    if declared == "array":
        return "list"
    if declared == "object":
        if "properties" in node:
            return "unseen" if "additionalProperties" in node else "object"
        return "map" if "additionalProperties" in node else "dynamic"
    # OpenAPI 3 leaves these two without a type, but the provider reads version 2.
    if definition.endswith((".Quantity", ".IntOrString")) or node.get("x-kubernetes-int-or-string"):
        return "string"
    return "dynamic"
