"""The OpenAPI schema of one kind."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from tfk8s_doctor.kube.objects import GroupVersionKind

Node: TypeAlias = Mapping[str, Any]

_KEPT = (
    "type",
    "format",
    "x-kubernetes-preserve-unknown-fields",
    "x-kubernetes-int-or-string",
    "x-kubernetes-embedded-resource",
)


@dataclass(frozen=True)
class KindSchema:
    """Plain JSON data, so that it can be shipped and saved. A `$ref` is a key of `definitions`."""

    root: Node
    definitions: Mapping[str, Node] = field(default_factory=dict)

    @property
    def structured(self) -> bool:
        """False for a schemaless kind, which the provider dry-runs while it plans."""
        return bool(self.resolve(self.root).get("properties"))

    def resolve(self, node: Node) -> Node:
        return self.definitions.get(node["$ref"], {}) if "$ref" in node else node

    @classmethod
    def from_crd(cls, open_api_schema: Node) -> KindSchema:
        """From the `openAPIV3Schema` of one version of a CRD."""
        return cls(_compact(open_api_schema, []))

    @classmethod
    def from_openapi(cls, document: Node, gvk: GroupVersionKind) -> KindSchema | None:
        """From the OpenAPI v3 document of a built-in group version."""
        schemas = document.get("components", {}).get("schemas", {})
        wanted = gvk._asdict()
        for name, node in schemas.items():
            if wanted in node.get("x-kubernetes-group-version-kind", []):
                definitions: dict[str, Node] = {}
                pending = [name]
                while pending:
                    if (current := pending.pop()) not in definitions:
                        definitions[current] = _compact(schemas.get(current, {}), pending)
                return cls({"$ref": name}, definitions)
        return None


def _compact(node: object, references: list[str]) -> Node:
    """Only what decides a field's type. Adds the definitions it refers to to `references`."""
    if not isinstance(node, Mapping):
        return {}
    wrapped = node.get("allOf")
    target = wrapped[0] if isinstance(wrapped, list) and len(wrapped) == 1 else node
    if isinstance(target, Mapping) and isinstance(target.get("$ref"), str):
        references.append(target["$ref"].rpartition("/")[2])
        return {"$ref": references[-1]}
    kept = {key: node[key] for key in _KEPT if isinstance(node.get(key), (str, bool))}
    if isinstance(properties := node.get("properties"), Mapping):
        kept["properties"] = {key: _compact(item, references) for key, item in properties.items()}
    for key in ("items", "additionalProperties"):
        if node.get(key) not in (None, False):
            kept[key] = _compact(node[key], references)
    return kept
