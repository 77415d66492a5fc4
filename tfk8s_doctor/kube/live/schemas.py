"""The schema of a served kind: from its CRD, or else from the server's OpenAPI document."""

from __future__ import annotations

from tfk8s_doctor.kube.crds import read_crd
from tfk8s_doctor.kube.live.api import Api, Document
from tfk8s_doctor.kube.live.discovery import Resource, api_path
from tfk8s_doctor.kube.live.errors import RequestFailed
from tfk8s_doctor.kube.objects import CRD, GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.views.cluster import CannotTell

CRDS = Resource(CRD, "customresourcedefinitions", False)
_PUBLISHED_FOR_EVERY_KIND = {"apiVersion", "kind", "metadata"}


def schema_from_crd(api: Api, resource: Resource) -> KindSchema | CannotTell | None:
    """None for a kind that has no CRD."""
    if "." not in resource.gvk.group:
        return None
    answer = api.get(CRDS.path(None, resource.name), topic=CRDS.name)
    if isinstance(answer, RequestFailed):
        return None if answer.status == 404 else answer.cannot_tell(CRDS.permission("get", None))
    custom = read_crd(answer)
    schema = (custom.versions or {}).get(resource.gvk.version) if custom else None
    return schema or CannotTell(f"the CRD {resource.name} has no schema for this version")


def get_openapi(api: Api, api_version: str) -> Document | CannotTell:
    path = f"/openapi/v3{api_path(api_version)}"
    answer = api.get(path)
    return answer.cannot_tell(f"get {path}") if isinstance(answer, RequestFailed) else answer


def schema_from_openapi(
    document: Document | CannotTell, gvk: GroupVersionKind, crd: CannotTell | None
) -> KindSchema | CannotTell:
    """`crd` is why the CRD could not be read, if there may be one."""
    if isinstance(document, CannotTell):
        return crd or document
    try:
        schema = KindSchema.from_openapi(document, gvk)
    except (AttributeError, TypeError, RecursionError):
        schema = None
    if schema is None:
        return crd or CannotTell(f"the cluster publishes no schema for {gvk}")
    root = schema.resolve(schema.root)
    if crd and set(root.get("properties", {})) <= _PUBLISHED_FOR_EVERY_KIND:
        return KindSchema({key: value for key, value in root.items() if key != "properties"})
    return schema
