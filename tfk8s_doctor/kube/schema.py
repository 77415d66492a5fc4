"""The OpenAPI schema of one kind."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import field
from functools import cached_property
from typing import Any, TypeAlias

from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

Node: TypeAlias = Mapping[str, Any]

# Marks a node that we cannot read, unlike one that takes any value.
UNSEEN = "x-unseen"
UNSEEN_DEFAULT = "x-unseen-default"
ANY_KEY = "x-any-key"  # `additionalProperties: true`, which the provider ignores
RULES = "x-kubernetes-validations"
LIST_TYPE, LIST_KEYS = "x-kubernetes-list-type", "x-kubernetes-list-map-keys"
MAP_TYPE = "x-kubernetes-map-type"
ALTERNATIVES = ("allOf", "anyOf", "oneOf")
# Only in the shipped schemas: the syntax of a name, and of a map's keys; that "" or 0 is refused,
# which elsewhere means "unset"; and the release from which the field is known to be validated.
SYNTAX, KEY_SYNTAX, NO_ZERO, SINCE = "x-syntax", "x-key-syntax", "x-no-zero", "x-since"
_MAX_DEPTH = 100  # the provider gives up at 50
_META = "io.k8s.apimachinery.pkg.apis.meta."
_KEPT = (
    "type",
    "format",
    "x-kubernetes-preserve-unknown-fields",
    "x-kubernetes-int-or-string",
    "x-kubernetes-embedded-resource",
)


@fast_dataclass
class KindSchema:
    """Plain JSON data, so that it can be shipped and saved. A `$ref` is a key of `definitions`."""

    root: Node
    definitions: Mapping[str, Node] = field(default_factory=dict)
    # Set if the cluster may be newer than this Kubernetes release, and so know more fields.
    as_of: str | None = None
    # It lacks what the server validates, such as `required`, whether or not there is any.
    types_only: bool = False
    is_shipped: bool = False  # a custom kind's, from our table
    lacks_rules: bool = False  # its CRD has CEL rules, which the table leaves out

    @cached_property
    def derived(self) -> dict[object, Any]:
        """What others have worked out from it, under keys of their own."""
        return {}

    @property
    def structured(self) -> bool:
        """False for a schemaless kind, which the provider dry-runs while it plans."""
        root = self.resolve(self.root)
        return bool(root.get("properties")) or UNSEEN in root

    def is_like(self, other: KindSchema) -> bool:
        """Equal, but for the CEL rules that a shipped one lacks."""
        if self.is_shipped == other.is_shipped:
            return self == other
        return without_rules(self.root) == without_rules(other.root)

    def resolve(self, node: Node) -> Node:
        return self.definitions.get(node["$ref"], {}) if "$ref" in node else node

    @classmethod
    def from_crd(cls, open_api_schema: Node) -> KindSchema:
        """From the `openAPIV3Schema` of one version of a CRD."""
        return cls(compact(open_api_schema, [], validation=True))

    @classmethod
    def from_openapi(cls, document: Node, gvk: GroupVersionKind) -> KindSchema | None:
        """From the OpenAPI v3 document of a group version."""
        schemas = document.get("components", {}).get("schemas", {})
        wanted = gvk._asdict()
        for name, node in schemas.items():
            if wanted in node.get("x-kubernetes-group-version-kind", []):
                definitions: dict[str, Node] = {}
                pending = [name]
                while pending:
                    if (current := pending.pop()) not in definitions:
                        definitions[current] = compact(schemas.get(current, {}), pending)
                # Only a CRD is published in one piece. Any other kind is validated by code,
                # which need not agree with what its document calls required.
                is_crd = not name.startswith("io.k8s.api.") and all(
                    other == name or other.startswith(_META) for other in definitions
                )
                if is_crd:
                    definitions[name] = compact(node, [], validation=True)
                return cls({"$ref": name}, definitions, types_only=not is_crd)
        return None


def compact(
    node: object, references: list[str], depth: int = 0, *, validation: bool = False
) -> Node:
    """What decides a field's type and, with `validation`, which values the server takes.

    Adds the definitions that it refers to to `references`.
    """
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

    def below(child: object) -> Node:
        return compact(child, references, depth + 1, validation=validation)

    kept = {key: node[key] for key in _KEPT if isinstance(node.get(key), (str, bool))}
    if properties:
        kept["properties"] = {key: below(item) for key, item in properties.items()}
    for key in ("items", "additionalProperties"):
        if node.get(key) not in (None, False, True):  # the provider ignores a plain yes or no
            kept[key] = below(node[key])
    return kept | _validation(node, below) if validation else kept


def with_children(node: Node, change: Callable[[Any], Any]) -> dict[str, Any]:
    """A copy of a node, with each node directly below it changed."""
    copy = dict(node)
    for key, below in node.items():
        if key == "properties":
            copy[key] = {name: change(child) for name, child in below.items()}
        elif key in ALTERNATIVES:
            copy[key] = list(map(change, below))
        elif key in ("items", "additionalProperties", "not"):
            copy[key] = change(below)
    return copy


def without_rules(node: Node) -> Node:
    return {key: item for key, item in with_children(node, without_rules).items() if key != RULES}


def has_default(node: Node) -> bool:
    return "default" in node or UNSEEN_DEFAULT in node


def constraints(node: Node) -> dict[str, Any]:
    """The keywords that limit this node's own value, where they are well formed and known."""
    return {
        key: value
        for key, value in node.items()
        if key in _CONSTRAINTS and _CONSTRAINTS[key](value)
    }


def _validation(node: Node, below: Callable[[object], Node]) -> dict[str, Any]:
    kept = constraints(node)
    if node.get("default") is not None and "default" not in kept:
        kept[UNSEEN_DEFAULT] = True
    if node.get("additionalProperties") is True:
        kept[ANY_KEY] = True
    # An alternative that we saw only in part would match too much.
    for key in ALTERNATIVES:
        if isinstance(node.get(key), list) and node[key] and _is_plain(node[key]):
            kept[key] = [below(item) for item in node[key]]
    if isinstance(node.get("not"), dict) and _is_plain(node["not"]):
        kept["not"] = below(node["not"])
    return kept


def _is_plain(data: object, depth: int = 0) -> bool:
    """Whether it is JSON, with nothing unknown or opaque in it."""
    if isinstance(data, (dict, list)):
        items = data.values() if isinstance(data, dict) else data
        return depth < _MAX_DEPTH and all(_is_plain(item, depth + 1) for item in items)
    return data is None or isinstance(data, (str, bool)) or _is_number(data)


def _is_number(data: object) -> bool:
    return type(data) is int or (type(data) is float and math.isfinite(data))


def _is_text(data: object) -> bool:
    return isinstance(data, str)


def _is_names(data: object) -> bool:
    return isinstance(data, list) and bool(data) and all(map(_is_text, data))


def _is_rules(data: object) -> bool:
    return isinstance(data, list) and all(
        isinstance(item, dict) and _is_text(item.get("rule")) and _is_plain(item) for item in data
    )


_CONSTRAINTS: Mapping[str, Callable[[Any], bool]] = {
    **dict.fromkeys(("minimum", "maximum", "multipleOf", "minLength", "maxLength"), _is_number),
    **dict.fromkeys(("minItems", "maxItems", "minProperties", "maxProperties"), _is_number),
    **dict.fromkeys(("exclusiveMinimum", "exclusiveMaximum", "nullable"), lambda on: on is True),
    **dict.fromkeys(("pattern", LIST_TYPE, MAP_TYPE), _is_text),
    **dict.fromkeys(("required", LIST_KEYS), _is_names),
    "enum": lambda values: isinstance(values, list) and bool(values) and _is_plain(values),
    "default": lambda value: value is not None and _is_plain(value),
    RULES: _is_rules,
}
CONSTRAINTS = frozenset(_CONSTRAINTS)
