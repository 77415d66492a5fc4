"""Reads from statuses and events why an object is not ready, or not gone.

What a container has printed is never taken: a termination message and a failed probe's event may
hold its output.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeAlias

from tfk8s_doctor.kube.live import lookups
from tfk8s_doctor.kube.live.api import Api, Document, Limits, mapping_at, mappings_at, text_at
from tfk8s_doctor.kube.live.discovery import Resource
from tfk8s_doctor.kube.live.owners import printable
from tfk8s_doctor.kube.objects import HELM_RELEASE, SECRET, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.views.health import Cause, Stall

Reasons: TypeAlias = Iterator[tuple[Cause, str]]

_NAMESPACED = {
    kind: Resource(GroupVersionKind(group, "v1", kind), f"{kind.lower()}s", True)
    for group, kinds in {
        "": ("Event", "PersistentVolumeClaim", "Pod", "Service"),
        "apps": ("DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"),
        "batch": ("Job",),
    }.items()
    for kind in kinds
}
_WORKLOADS = ("DaemonSet", "Deployment", "Job", "ReplicaSet", "StatefulSet")
_OF_RELEASE = ("DaemonSet", "Deployment", "Job", "PersistentVolumeClaim", "Service", "StatefulSet")
_WAITING: dict[str, Cause] = {
    "CreateContainerConfigError": "configuration",
    "ErrImageNeverPull": "image",
    "ErrImagePull": "image",
    "ImagePullBackOff": "image",
    "InvalidImageName": "image",
}
_OF_MOUNTS = ("FailedMount", "FailedAttachVolume")
_OF_CLAIMS = ("FailedBinding", "ProvisioningFailed", "VolumeMismatch")
_OF_WAITING_CLAIMS = ("ExternalProvisioning", "WaitForFirstConsumer")
_OF_ADDRESSES = ("FailedBuildModel", "FailedDeployModel", "Sync", "SyncLoadBalancerFailed")


class Stalls:
    def __init__(
        self, api: Api, limits: Limits, resource_of: Callable[[GroupVersionKind], object]
    ) -> None:
        self._api = api
        self._limits = limits
        self._resource_of = resource_of
        self._lists: dict[tuple[str, str], list[Document]] = {}

    def of(self, ref: ObjectRef) -> tuple[Stall, ...]:
        """One for each object and cause, since a workload's pods mostly fail alike."""
        found: dict[tuple[str, Cause], Stall] = {}
        for kind, item in self._objects(ref):
            subject = printable(f'the {kind} "{text_at(item, "metadata", "name")}"')
            for cause, says in self._reasons(kind, item):
                stall = Stall(subject, cause, printable(" ".join(says.split())).rstrip("."))
                found.setdefault((subject, cause), stall)
        return tuple(found.values())

    def _objects(self, ref: ObjectRef) -> Iterator[tuple[str, Document]]:
        resource = self._resource_of(ref.gvk) if ref.gvk != HELM_RELEASE else None
        if ref.gvk == HELM_RELEASE and ref.namespace and not lookups.unaddressable(ref, True):
            for kind in _OF_RELEASE:
                listed = self._listed(kind, ref.namespace)
                yield from ((kind, item) for item in listed if _release_of(item) == ref.name)
        elif isinstance(resource, Resource) and ref.gvk != SECRET:
            ref = ref if resource.namespaced else ref._replace(namespace=None)
            refusal = lookups.unaddressable(ref, resource.namespaced)
            if isinstance(item := refusal or lookups.get_object(self._api, resource, ref), dict):
                yield ref.gvk.kind, item

    def _listed(self, kind: str, namespace: str) -> list[Document]:
        if namespace and (kind, namespace) not in self._lists:
            items = lookups.list_objects(self._api, _NAMESPACED[kind], namespace, self._limits)
            self._lists[kind, namespace] = items or []
        return self._lists.get((kind, namespace), [])

    def _beside(self, kind: str, item: Document) -> list[Document]:
        return self._listed(kind, text_at(item, "metadata", "namespace"))

    def _event(self, item: Document, *reasons: str, warning: bool = False) -> str:
        """The message of the latest with one of these reasons."""
        events = [
            event
            for event in self._beside("Event", item)
            if text_at(event, "involvedObject", "uid") == text_at(item, "metadata", "uid")
            and event.get("reason") in reasons
            and (not warning or event.get("type") == "Warning")
        ]
        latest = max(events, key=lambda event: text_at(event, "lastTimestamp"), default={})
        return text_at(latest, "message").removeprefix("(combined from similar events): ")

    def _reasons(self, kind: str, item: Document) -> Reasons:
        status = mapping_at(item, "status")
        if text_at(item, "metadata", "deletionTimestamp"):
            yield from _of_deletion(item)
        elif kind in _WORKLOADS:
            yield from self._of_workload(kind, item)
        elif kind == "Pod":
            yield from self._of_pod(item)
        elif kind == "PersistentVolumeClaim":
            if status.get("phase") == "Pending":
                says = self._event(item, *_OF_CLAIMS) or self._event(item, *_OF_WAITING_CLAIMS)
                yield "volume", says or "it is not bound"
        elif kind == "Ingress" or text_at(item, "spec", "type") == "LoadBalancer":
            if not mapping_at(status, "loadBalancer").get("ingress"):
                says = self._event(item, *_OF_ADDRESSES, warning=True)
                yield "address", says or "no controller reports an error"
        else:
            for one in mappings_at(status, "conditions"):
                if one.get("type") in ("Ready", "Available") and one.get("status") == "False":
                    yield "condition", text_at(one, "message") or text_at(one, "reason")

    def _of_workload(self, kind: str, item: Document) -> Reasons:
        uid, status = text_at(item, "metadata", "uid"), mapping_at(item, "status")
        child = "ReplicaSet" if kind == "Deployment" else "Pod"
        owned = [
            one
            for one in self._beside(child, item)
            if any(o.get("uid") == uid for o in _owners(one))
            and not text_at(one, "metadata", "deletionTimestamp")
        ]
        if status.get("succeeded"):
            return
        wanted = mapping_at(item, "spec").get("replicas", status.get("desiredNumberScheduled", 1))
        # An event outlives its cause, so it counts only while pods are lacking.
        is_short = child == "Pod" and isinstance(wanted, int) and len(owned) < wanted
        if is_short and (says := self._event(item, "FailedCreate")):
            yield "admission", says.removeprefix("Error creating: ")
        for one in owned:
            yield from self._reasons(child, one)
        for one in mappings_at(status, "conditions") if kind == "Job" else ():
            if (one.get("type"), one.get("status")) == ("Failed", "True"):
                yield "crash", text_at(one, "message")

    def _of_pod(self, pod: Document) -> Reasons:
        status = mapping_at(pod, "status")
        conditions = {text_at(one, "type"): one for one in mappings_at(status, "conditions")}
        is_ready = text_at(conditions, "Ready", "status") == "True"
        if is_ready or status.get("phase") == "Succeeded":
            return
        if text_at(conditions, "PodScheduled", "status") == "False":
            volumes = mappings_at(mapping_at(pod, "spec"), "volumes")
            names = {text_at(one, "persistentVolumeClaim", "claimName") for one in volumes} - {""}
            for claim in self._beside("PersistentVolumeClaim", pod) if names else ():
                is_own = text_at(claim, "metadata", "name") in names
                is_pending = is_own and text_at(claim, "status", "phase") == "Pending"
                if is_pending and (says := self._event(claim, *_OF_CLAIMS, _OF_WAITING_CLAIMS[0])):
                    yield "volume", says
                    return
            says = text_at(conditions, "PodScheduled", "message")
            yield "placement", says.partition(" preemption: ")[0].partition(" no new claims")[0]
        for key in ("initContainerStatuses", "containerStatuses"):
            for container in mappings_at(status, key):
                yield from self._of_container(pod, container)

    def _of_container(self, pod: Document, container: Document) -> Reasons:
        name, waiting = text_at(container, "name"), mapping_at(container, "state", "waiting")
        ended = mapping_at(container, "state", "terminated")
        ended = ended or mapping_at(container, "lastState", "terminated")
        if container.get("ready"):
            return
        if (reason := text_at(waiting, "reason")) in _WAITING:
            yield _WAITING[reason], text_at(waiting, "message") or reason
        elif isinstance(code := ended.get("exitCode"), int) and (code or "BackOff" in reason):
            yield "crash", f'"{name}" exits with status {code} ({text_at(ended, "reason")})'
        elif waiting and (says := self._event(pod, *_OF_MOUNTS)):
            yield "volume", says
        elif mapping_at(container, "state", "running") and self._event(pod, "Unhealthy"):
            yield "probe", f'"{name}" runs, and is not ready'


def _of_deletion(item: Document) -> Reasons:
    """A namespace's conditions say what is left in it."""
    conditions = mappings_at(mapping_at(item, "status"), "conditions")
    left = [
        text_at(one, "message")
        for one in conditions
        if text_at(one, "type").startswith("Namespace") and one.get("status") == "True"
    ]
    finalizers = mapping_at(item, "metadata").get("finalizers")
    if left:
        yield "finalizer", "; ".join(left)
    elif isinstance(finalizers, list) and finalizers:
        yield "finalizer", f"it has the finalizer {', '.join(map(str, finalizers))}"


def _release_of(item: Document) -> str:
    """Helm does not mark a hook, but most charts label theirs."""
    metadata = mapping_at(item, "metadata")
    is_hook = "helm.sh/hook" in mapping_at(metadata, "annotations")
    keys = ("app.kubernetes.io/instance", "release") if is_hook else ()
    names = [text_at(metadata, "annotations", "meta.helm.sh/release-name")]
    return next(filter(None, [*names, *(text_at(metadata, "labels", key) for key in keys)]), "")


def _owners(item: Document) -> list[Document]:
    return mappings_at(mapping_at(item, "metadata"), "ownerReferences")
