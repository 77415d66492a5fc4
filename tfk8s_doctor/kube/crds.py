"""Custom kinds, and the CRDs that define them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from tfk8s_doctor.kube.objects import CRD, GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.span import Span

CrdSource: TypeAlias = Literal["manifest", "crds", "templates", "elsewhere"]


@fast_dataclass
class CustomKind:
    """What we know of one CRD. None stands for what we cannot see."""

    group: str
    kind: str | None  # None: any kind of the group
    namespaced: bool | None = None
    versions: Mapping[str, KindSchema | None] | None = None  # the served ones
    structured: bool | None = None  # whether its root schema has properties, if we lack the schema
    storage: str | None = None  # the version in which its objects are stored
    unserved: tuple[str, ...] = ()  # the versions that it lists and does not serve

    def covers(self, gvk: GroupVersionKind) -> bool:
        return self.group == gvk.group and self.kind in (None, gvk.kind)


@fast_dataclass
class Installation:
    """A CRD that something installs."""

    custom_kind: CustomKind
    how: str  # completes "installs it ...": "from the chart's crds folder"
    certain: bool = True  # False if it depends on a value or a version that we cannot see
    delayed: bool = False  # a controller registers it after the installer has returned
    span: Span | None = None
    # Helm never upgrades or deletes what is in "crds", and neither touches what is "elsewhere".
    place: CrdSource = "elsewhere"
    kept: bool | None = False  # by `helm.sh/resource-policy`


def read_crd(document: object) -> CustomKind | None:
    """The kind that a manifest defines, if it is a CRD. Any part may be missing or opaque."""
    if _at(document, "kind") != CRD.kind:
        return None
    spec = _at(document, "spec")
    group, kind = _at(spec, "group"), _at(spec, "names", "kind")
    if not isinstance(group, str) or not isinstance(kind, str):
        return None
    scope = _at(spec, "scope")
    namespaced = scope == "Namespaced" if scope in ("Namespaced", "Cluster") else None
    listed = _at(spec, "versions")
    if (served := _served_versions(listed)) is None:
        return CustomKind(group, kind, namespaced)
    storage = next((item["name"] for item in listed if item.get("storage") is True), None)
    unserved = tuple(item["name"] for item in listed if item["name"] not in served)
    return CustomKind(group, kind, namespaced, served, storage=storage, unserved=unserved)


def _served_versions(versions: object) -> dict[str, KindSchema | None] | None:
    if not isinstance(versions, list):
        return None
    served: dict[str, KindSchema | None] = {}
    for version in versions:
        name, schema = _at(version, "name"), _at(version, "schema", "openAPIV3Schema")
        if not isinstance(name, str):
            return None
        if _at(version, "served") is not False:
            served[name] = KindSchema.from_crd(schema) if _is_plain_schema(schema) else None
    return served


def _is_plain_schema(schema: object) -> bool:
    return isinstance(schema, dict) and isinstance(schema.get("properties", {}), dict)


def _at(data: object, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
