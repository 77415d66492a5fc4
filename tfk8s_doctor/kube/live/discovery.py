"""Which kinds a server serves, and under which paths."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from urllib.parse import quote

from tfk8s_doctor.kube.live.api import JSON, Api, Document, mappings_at, text_at
from tfk8s_doctor.kube.live.errors import RequestFailed
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.views.cluster import CannotTell
from tfk8s_doctor.model.fast_tuple import NamedTuple

_AGGREGATED = ",".join(
    [
        f"{JSON};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList",
        f"{JSON};g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList",
        JSON,
    ]
)
_API_VERSION = re.compile(r"([a-z0-9][a-z0-9.-]*/)?[a-z0-9][a-z0-9-]*")


class Resource(NamedTuple):
    gvk: GroupVersionKind
    plural: str
    namespaced: bool
    listable: bool = True

    @property
    def name(self) -> str:
        """As RBAC and the names of CRDs spell it."""
        return f"{self.plural}.{self.gvk.group}" if self.gvk.group else self.plural

    def path(self, namespace: str | None, name: str | None = None) -> str:
        parts = [*(("namespaces", namespace) if namespace else ()), self.plural]
        escaped = [quote(part, safe=":", errors="replace") for part in [*parts, name] if part]
        return "/".join([api_path(self.gvk.api_version), *escaped])

    def permission(self, verb: str, namespace: str | None) -> str:
        return f"{verb} {self.name}" + (f' in the namespace "{namespace}"' if namespace else "")


def api_path(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def discover(api: Api, api_version: str) -> dict[str, Resource] | CannotTell:
    """The resources of one group version, by kind. Empty if it is not served."""
    if not _API_VERSION.fullmatch(api_version):
        return {}
    path = api_path(api_version)
    answer = api.get(path)
    if isinstance(answer, RequestFailed):
        return {} if answer.status == 404 else answer.cannot_tell(f"get {path}")
    if "resources" not in answer:
        return CannotTell(f"could not get {path}: the answer lists no resources")
    resources = [
        Resource(
            GroupVersionKind.of(api_version, kind),
            plural,
            item.get("namespaced") is True,
            "list" in str(item.get("verbs")),
        )
        for item in mappings_at(answer, "resources")
        if (kind := text_at(item, "kind")) and (plural := text_at(item, "name"))
    ]
    return {resource.gvk.kind: resource for resource in resources if "/" not in resource.plural}


def inventory(api: Api) -> tuple[set[GroupVersionKind], set[str]]:
    """All served kinds; from a server too old to list them at once, its group versions."""
    kinds: set[GroupVersionKind] = set()
    api_versions: set[str] = set()
    for path in ("/api", "/apis"):
        answer = api.get(path, accept=_AGGREGATED)
        if isinstance(answer, RequestFailed):
            continue
        kinds.update(_aggregated_kinds(answer))
        if "versions" in answer:
            api_versions.add("v1")
        for group in mappings_at(answer, "groups"):
            api_versions.update(text_at(v, "groupVersion") for v in mappings_at(group, "versions"))
    return kinds, api_versions


def _aggregated_kinds(document: Document) -> Iterator[GroupVersionKind]:
    for group in mappings_at(document, "items"):
        name = text_at(group, "metadata", "name")
        for version in mappings_at(group, "versions"):
            for resource in mappings_at(version, "resources"):
                if kind := text_at(resource, "responseKind", "kind"):
                    yield GroupVersionKind(name, text_at(version, "version"), kind)


def near_kinds(
    gvk: GroupVersionKind, served: Collection[GroupVersionKind]
) -> tuple[GroupVersionKind, ...]:
    """The likeliest first: another version, a near name in the group, another group."""
    name = gvk.kind.lower()
    in_group = {other.kind.lower() for other in served if other.group == gvk.group}
    close = [name] if name in in_group else get_close_matches(name, sorted(in_group), 1, 0.8)
    near = [
        other
        for other in served
        if other != gvk and other.kind.lower() in (close if other.group == gvk.group else [name])
    ]
    return tuple(sorted(near, key=lambda o: (o.group != gvk.group, o.version != gvk.version, o)))
