"""The OpenAPI schema of one kind."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from tfk8s_doctor.kube.objects import GroupVersionKind

Node: TypeAlias = Mapping[str, Any]

# Marks a node that we cannot read, unlike one that takes any value.
UNSEEN = "x-unseen"
_MAX_DEPTH = 100  # the provider gives up at 50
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
    # Set if the cluster may be newer than this Kubernetes release, and so know more fields.
    as_of: str | None = None

    @property
    def structured(self) -> bool:
        """False for a schemaless kind, which the provider dry-runs while it plans."""
        root = self.resolve(self.root)
        return bool(root.get("properties")) or UNSEEN in root

    def resolve(self, node: Node) -> Node:
        return self.definitions.get(node["$ref"], {}) if "$ref" in node else node

    @classmethod
    def from_crd(cls, open_api_schema: Node) -> KindSchema:
        """From the `openAPIV3Schema` of one version of a CRD."""
        return cls(compact(open_api_schema, []))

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
                        definitions[current] = compact(schemas.get(current, {}), pending)
                return cls({"$ref": name}, definitions)
        return None


def compact(node: object, references: list[str], depth: int = 0) -> Node:
    """Only what decides a field's type. Adds the definitions it refers to to `references`."""
    if not isinstance(node, Mapping) or depth > _MAX_DEPTH:
        return {UNSEEN: True}
    wrapped = node.get("allOf")
    target = wrapped[0] if isinstance(wrapped, list) and len(wrapped) == 1 else node
    if isinstance(target, Mapping) and isinstance(target.get("$ref"), str):
        references.append(target["$ref"].rpartition("/")[2])
        return {"$ref": references[-1]}
    properties = node.get("properties") or {}
    if not isinstance(properties, Mapping) or not isinstance(node.get("type") or "", str):
        return {UNSEEN: True}
    kept = {key: node[key] for key in _KEPT if isinstance(node.get(key), (str, bool))}
    if properties:
        kept["properties"] = {
            key: compact(item, references, depth + 1) for key, item in properties.items()
        }
    for key in ("items", "additionalProperties"):
        if node.get(key) not in (None, False, True):  # the provider ignores a plain yes or no
            kept[key] = compact(node[key], references, depth + 1)
    return kept
