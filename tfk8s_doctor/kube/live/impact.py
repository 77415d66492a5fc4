"""Asks a cluster what a change would be refused for, or delete."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from tfk8s_doctor.kube.live import discovery, lookups
from tfk8s_doctor.kube.live.api import JSON, Api, Document, Limits, mapping_at, mappings_at, text_at
from tfk8s_doctor.kube.live.discovery import Resource
from tfk8s_doctor.kube.live.errors import RequestFailed
from tfk8s_doctor.kube.live.owners import printable
from tfk8s_doctor.kube.objects import CRD, HELM_RELEASE, SECRET, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.updates.immutable import refused_changes
from tfk8s_doctor.kube.views.impact import (
    ChangeImpact,
    Count,
    HeldObjects,
    Holder,
    ImpactQuestions,
    StoredCrd,
)
from tfk8s_doctor.lang.values import from_python

Each = Callable[[Iterable[Any], Callable[[Any], Any]], dict[Any, Any]]

_CRDS = Resource(CRD, "customresourcedefinitions", False)
# The rows of `kubectl get`, and nothing of the objects themselves.
_TABLE = f"{JSON};as=Table;g=meta.k8s.io;v=v1"
_NOT_WORTH_KEEPING = ("Event", "Endpoints", "EndpointSlice", "ControllerRevision", "PodMetrics")
_IN_EVERY_NAMESPACE = {("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt")}


class LiveImpact:
    """`each` runs requests in parallel, and `resource_of` knows the kinds that were asked about."""

    def __init__(
        self, limits: Limits, each: Each, resource_of: Callable[[GroupVersionKind], object]
    ) -> None:
        self.answers = ChangeImpact()
        self._limits = limits
        self._each = each
        self._resource_of = resource_of
        self._listable: list[Resource] | None = None
        self._of_helm: list[Document] | None = None

    def fetch(self, api: Api, questions: ImpactQuestions) -> None:
        self._fetch_updates(api, questions)
        for holder in questions.holders - self.answers.contents.keys():
            self.answers.contents[holder] = self._contents(api, holder)
        for ref in questions.crds - self.answers.crds.keys():
            names = self._owned_by(api, ref) if ref.gvk == HELM_RELEASE else [ref.name]
            found = self._each(names or (), lambda name: _stored_crd(api, name))
            if names is not None and None not in found.values():
                self.answers.crds[ref] = tuple(sorted(found.values()))

    def _fetch_updates(self, api: Api, questions: ImpactQuestions) -> None:
        def get(ref: ObjectRef) -> object:
            resource = self._resource_of(ref.gvk)
            if ref.gvk == SECRET or not isinstance(resource, Resource):
                return None
            refusal = lookups.unaddressable(ref, resource.namespaced)
            return refusal or lookups.get_object(api, resource, ref)

        new = questions.updates.keys() - self.answers.refused.keys()
        stored = self._each({update.ref for update in new}, get)
        for update in new:
            if isinstance(whole := stored[update.ref], dict):
                body = questions.updates[update]
                changes = refused_changes(update.ref.gvk, from_python(whole), body, stored=True)
                self.answers.refused[update] = tuple(changes)

    def _contents(self, api: Api, holder: Holder) -> HeldObjects:
        def is_held(resource: Resource) -> bool:
            gvk = resource.gvk
            if holder.namespace is not None:
                return resource.namespaced and gvk.kind not in _NOT_WORTH_KEEPING
            return gvk.group == holder.group and holder.kind in (None, gvk.kind)

        resources = list(filter(is_held, self._all_listable(api)))
        numbers = self._each(resources, lambda one: self._count(api, one, holder.namespace))
        by_kind: Counter[str] = Counter()
        for resource, number in numbers.items():
            by_kind[printable(resource.gvk.kind)] += number or 0
        counts = sorted((+by_kind).items(), key=lambda item: (-item[1], item[0]))
        whole = bool(self._listable) and None not in numbers.values()
        return HeldObjects(tuple(map(Count._make, counts)), whole)

    def _count(self, api: Api, resource: Resource, namespace: str | None) -> int | None:
        query = {"limit": str(self._limits.page_size), "includeObject": "None"}
        page = api.get(resource.path(namespace), accept=_TABLE, query=query, topic=resource.name)
        if isinstance(page, RequestFailed):
            return None
        cells = (row.get("cells") for row in mappings_at(page, "rows"))
        names = [str(row[0]) if isinstance(row, list) and row else "" for row in cells]
        more = mapping_at(page, "metadata").get("remainingItemCount")
        own = sum((resource.gvk.kind, name) not in _IN_EVERY_NAMESPACE for name in names)
        return own + (more if isinstance(more, int) else 0)

    def _all_listable(self, api: Api) -> list[Resource]:
        """Each kind once, in any of its versions."""
        if self._listable is None:
            kinds, versions = discovery.inventory(api)
            versions |= {gvk.api_version for gvk in kinds}
            found = self._each(versions, lambda name: list(_listable(api, name)))
            resources = sorted(resource for some in found.values() for resource in some)
            self._listable = list({resource.name: resource for resource in resources}.values())
        return self._listable

    def _owned_by(self, api: Api, release: ObjectRef) -> list[str] | None:
        if self._of_helm is None:
            query = {"labelSelector": "app.kubernetes.io/managed-by=Helm"}
            pages = lookups.pages(api, _CRDS, None, query, self._limits)
            items: list[Document] = []
            for page in islice(pages, self._limits.release_pages):
                if isinstance(page, RequestFailed):
                    return None
                items += (mapping_at(item, "metadata") for item in mappings_at(page, "items"))
            self._of_helm = items
        return [
            text_at(metadata, "name")
            for metadata in self._of_helm
            if text_at(metadata, "annotations", "meta.helm.sh/release-name") == release.name
            and text_at(metadata, "annotations", "meta.helm.sh/release-namespace")
            == release.namespace
        ]


def _listable(api: Api, api_version: str) -> Iterator[Resource]:
    if isinstance(resources := discovery.discover(api, api_version), dict):
        yield from (one for one in resources.values() if one.listable)


def _stored_crd(api: Api, name: str) -> StoredCrd | None:
    ref = ObjectRef(CRD, None, name)
    crd = lookups.unaddressable(ref, False) or lookups.get_object(api, _CRDS, ref)
    if not isinstance(crd, dict):
        return None
    versions = mappings_at(mapping_at(crd, "spec"), "versions")
    stored = mapping_at(crd, "status").get("storedVersions")
    policy = text_at(crd, "metadata", "annotations", "helm.sh/resource-policy")
    return StoredCrd(
        printable(text_at(crd, "spec", "group")),
        printable(text_at(crd, "spec", "names", "kind")),
        tuple(printable(text_at(one, "name")) for one in versions if one.get("served") is True),
        tuple(printable(str(one)) for one in stored) if isinstance(stored, list) else (),
        policy.strip().lower() == "keep",
    )
