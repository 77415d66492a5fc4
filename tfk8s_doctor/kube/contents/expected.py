"""The Terraform type that the provider makes of a schema node."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

from tfk8s_doctor.kube.builtin.definitions import OBJECT_META, schema_of
from tfk8s_doctor.kube.schema import UNSEEN, KindSchema, Node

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


class Expected(NamedTuple):
    form: Form
    node: Node
    definition: str  # the name of a built-in type; empty in a CRD, which has no names
    schema: KindSchema

    @classmethod
    def of(cls, node: Node, schema: KindSchema) -> Expected:
        definition = node.get("$ref", "")
        if definition:
            node = schema.definitions.get(definition, {UNSEEN: True})
        return cls(_form(node, definition), node, definition, schema)

    @classmethod
    def metadata(cls) -> Expected:
        schema = schema_of(OBJECT_META, None)
        return cls.of(schema.root, schema)

    @classmethod
    def manifest(cls, schema: KindSchema) -> Expected:
        """The provider supplies the three fields that every kind has."""
        root = cls.of(schema.root, schema)
        if root.form != "object" or root.definition:
            return root
        fields = {**root.fields, "apiVersion": _TEXT, "kind": _TEXT, "metadata": {}}
        return root._replace(node={**root.node, "properties": fields})

    @property
    def fields(self) -> Mapping[str, Node]:
        fields: Mapping[str, Node] = self.node.get("properties", {})
        return fields

    @property
    def element(self) -> Expected:
        """Of a list or a map."""
        node = self.node.get("items" if self.form == "list" else "additionalProperties")
        return Expected.of({UNSEEN: True} if node is None else node, self.schema)

    @property
    def is_builtin(self) -> bool:
        return self.definition.startswith(_BUILTIN_PACKAGES)

    @property
    def is_quantity(self) -> bool:
        return self.definition.endswith(".resource.Quantity")

    @property
    def is_int_or_string(self) -> bool:
        if self.node.get("format") == "int-or-string":
            return True
        return "type" not in self.node and self.node.get("x-kubernetes-int-or-string") is True

    def field(self, name: str) -> Expected:
        return Expected.of(self.fields[name], self.schema)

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
