"""Finding objects and Helm releases by their metadata."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import TypeAlias

from tfk8s_doctor.kube.live.api import JSON, Api, Document, Limits, mapping_at, mappings_at, text_at
from tfk8s_doctor.kube.live.discovery import Resource
from tfk8s_doctor.kube.live.errors import RequestFailed
from tfk8s_doctor.kube.live.owners import printable, release_owner
from tfk8s_doctor.kube.objects import SECRET, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.releases import ExistingRelease
from tfk8s_doctor.kube.views.cluster import Absent, CannotTell

Metadata: TypeAlias = Document | Absent | CannotTell

RELEASE_STORES = {
    "secret": Resource(SECRET, "secrets", True),
    "configmap": Resource(GroupVersionKind("", "v1", "ConfigMap"), "configmaps", True),
}
# It repeats the whole object, the data of a Secret included.
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def unaddressable(ref: ObjectRef, namespaced: bool) -> CannotTell | None:
    """A name with a slash would reach a subresource, such as a pod's proxy."""
    if namespaced and not ref.namespace:
        return CannotTell("it has no namespace to look in", asked=False)
    for part in (ref.name, ref.namespace):
        if part is not None and (part in ("", ".", "..") or "/" in part or "%" in part):
            return CannotTell("its name or namespace is not valid", asked=False)
    return None


def get_metadata(api: Api, resource: Resource, ref: ObjectRef) -> Metadata:
    path = resource.path(ref.namespace, ref.name)
    answer = api.get(path, accept=_accept(resource, "PartialObjectMetadata"), topic=resource.name)
    permission = resource.permission("get", ref.namespace)
    if isinstance(answer, RequestFailed):
        return Absent() if answer.status == 404 else answer.cannot_tell(permission)
    if text_at(answer, "metadata", "name") != ref.name:
        return CannotTell(f"could not {permission}: the answer is not that object")
    return _metadata(answer)


def get_object(api: Api, resource: Resource, ref: ObjectRef) -> Document | CannotTell:
    answer = api.get(resource.path(ref.namespace, ref.name), topic=resource.name)
    if isinstance(answer, RequestFailed):
        return answer.cannot_tell(resource.permission("get", ref.namespace))
    return answer


def list_metadata(
    api: Api, resource: Resource, namespace: str | None, names: Collection[str], limits: Limits
) -> dict[str, Metadata]:
    """What a LIST settles about these names, in no more pages than their GETs would cost."""
    found: dict[str, Metadata] = {}
    budget = len(names) // limits.names_per_page
    for page in islice(pages(api, resource, namespace, {}, limits), budget):
        if isinstance(page, RequestFailed):
            break
        for item in mappings_at(page, "items"):
            if (name := text_at(item, "metadata", "name")) in names:
                found[name] = _metadata(item)
        if _is_last(page) or len(found) == len(names):
            return {name: found.get(name, Absent()) for name in names}
    return found


def list_objects(
    api: Api, resource: Resource, namespace: str | None, limits: Limits, selector: str = ""
) -> list[Document] | None:
    """Whole objects, so never Secrets. None unless all of them could be listed."""
    assert resource.gvk != SECRET
    items: list[Document] = []
    query = {"labelSelector": selector} if selector else {}
    for page in islice(pages(api, resource, namespace, query, limits, JSON), limits.release_pages):
        if isinstance(page, RequestFailed):
            break
        items += mappings_at(page, "items")
        if _is_last(page):
            return items
    return None


def find_release(
    api: Api, ref: ObjectRef, driver: str, limits: Limits
) -> ExistingRelease | Absent | CannotTell:
    if driver == "memory":
        return Absent()
    if (store := RELEASE_STORES.get(driver)) is None:
        return CannotTell("its helm_driver may keep releases outside the cluster", asked=False)
    if not all(char.isalnum() or char in ".-_" for char in ref.name):
        return CannotTell("its name is not valid", asked=False)
    query = {"labelSelector": f"owner=helm,name={ref.name}"}
    permission = store.permission("list", ref.namespace)
    records: list[Document] = []
    for page in islice(pages(api, store, ref.namespace, query, limits), limits.release_pages):
        if isinstance(page, RequestFailed):
            return page.cannot_tell(permission)
        records += map(_metadata, mappings_at(page, "items"))
        if _is_last(page):
            return _release(records) if records else Absent()
    return CannotTell(f"could not {permission}: the list does not end")


def _release(records: list[Document]) -> ExistingRelease:
    def revision(record: Document) -> tuple[int, str]:
        digits = text_at(record, "labels", "version")
        return len(digits), digits

    latest = max(records, key=revision)
    status = printable(text_at(latest, "labels", "status")) or "unknown"
    return ExistingRelease(release_owner(latest), status == "uninstalling", status)


def pages(
    api: Api,
    resource: Resource,
    namespace: str | None,
    query: Mapping[str, str],
    limits: Limits,
    accept: str = "",
) -> Iterator[Document | RequestFailed]:
    accept = accept or _accept(resource, "PartialObjectMetadataList")
    query = {**query, "limit": str(limits.page_size)}
    while True:
        page = api.get(resource.path(namespace), accept=accept, query=query, topic=resource.name)
        if not isinstance(page, RequestFailed) and not isinstance(
            page.get("items", ""), list | None
        ):
            page = RequestFailed(200, "the answer is not a list")
        yield page
        if isinstance(page, RequestFailed) or _is_last(page):
            return
        query = {**query, "continue": text_at(page, "metadata", "continue")}


def _is_last(page: Document) -> bool:
    return not text_at(page, "metadata", "continue")


def _accept(resource: Resource, form: str) -> str:
    """Some aggregated APIs can only send whole objects. A Secret is never taken whole."""
    partial = f"{JSON};as={form};g=meta.k8s.io;v=v1"
    return partial if resource.gvk == SECRET else f"{partial},{JSON}"


def _metadata(document: Document) -> Document:
    metadata = mapping_at(document, "metadata")
    mapping_at(metadata, "annotations").pop(_LAST_APPLIED, None)
    return metadata
