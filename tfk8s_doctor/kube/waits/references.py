"""The objects that a pod, a claim or a token names."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.kube.objects import SECRET, GroupVersionKind
from tfk8s_doctor.kube.waits.fields import each, text
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Map, Null, String, Value
from tfk8s_doctor.model.fast_tuple import NamedTuple

CONFIG_MAP = GroupVersionKind("", "v1", "ConfigMap")
ACCOUNT = GroupVersionKind("", "v1", "ServiceAccount")
CLAIM = GroupVersionKind("", "v1", "PersistentVolumeClaim")
VOLUME = GroupVersionKind("", "v1", "PersistentVolume")
SERVICE = GroupVersionKind("", "v1", "Service")
STORAGE_CLASS = GroupVersionKind("storage.k8s.io", "v1", "StorageClass")
PRIORITY_CLASS = GroupVersionKind("scheduling.k8s.io", "v1", "PriorityClass")
RUNTIME_CLASS = GroupVersionKind("node.k8s.io", "v1", "RuntimeClass")
ROLLS_OUT = ("DaemonSet", "Deployment", "StatefulSet")
TOKEN_TYPE = "kubernetes.io/service-account-token"

_TEMPLATES = {
    ("", "Pod"): (),
    ("", "ReplicationController"): ("spec", "template"),
    ("apps", "DaemonSet"): ("spec", "template"),
    ("apps", "Deployment"): ("spec", "template"),
    ("apps", "ReplicaSet"): ("spec", "template"),
    ("apps", "StatefulSet"): ("spec", "template"),
    ("batch", "CronJob"): ("spec", "jobTemplate", "spec", "template"),
    ("batch", "Job"): ("spec", "template"),
}
_SOURCES = {"secret": SECRET, "configMap": CONFIG_MAP}


class Reference(NamedTuple):
    gvk: GroupVersionKind
    name: Value  # null for the default storage class
    namespaced: bool = True
    keys: tuple[Value, ...] = ()
    required: bool = True  # False where a pod starts without it, or we cannot see whether it does
    namespace: Value = NULL  # null for that of the object which refers


def has_pods(gvk: GroupVersionKind | None) -> bool:
    return gvk is not None and (gvk.group, gvk.kind) in _TEMPLATES


def named_outside_namespaces(gvk: GroupVersionKind | None) -> list[GroupVersionKind]:
    """The kinds without a namespace of which an object of this kind may need one."""
    has_claims = gvk == CLAIM or (gvk is not None and gvk.kind == "StatefulSet")
    return [VOLUME, STORAGE_CLASS] * has_claims + [PRIORITY_CLASS, RUNTIME_CLASS] * has_pods(gvk)


def pod_of(gvk: GroupVersionKind | None, body: Value) -> Value:
    """A workload's template, with its metadata and spec. Null for any other kind."""
    return dig(body, *_TEMPLATES[gvk.group, gvk.kind]) if gvk and has_pods(gvk) else NULL


def containers_of(pod: Value) -> list[Value]:
    spec = dig(pod, "spec")
    return [*each(spec, "initContainers", "*"), *each(spec, "containers", "*")]


def references_of(gvk: GroupVersionKind, body: Value) -> Iterator[Reference]:
    if gvk == CLAIM:
        yield from _of_claim(body)
    elif gvk == SECRET and text(body, "type") == TOKEN_TYPE:
        for name in each(body, "metadata", "annotations", "kubernetes.io/service-account.name"):
            yield Reference(ACCOUNT, name)
    elif has_pods(gvk):
        templates = list(each(body, "spec", "volumeClaimTemplates", "*"))
        yield from _of_pod(pod_of(gvk, body), {text(t, "metadata", "name") for t in templates})
        for template in templates:
            yield from _of_claim(template)


def _of_claim(claim: Value) -> Iterator[Reference]:
    older = dig(claim, "metadata", "annotations", "volume.beta.kubernetes.io/storage-class")
    name = older if isinstance(older, String) else dig(claim, "spec", "storageClassName")
    if text(claim, "spec", "volumeName") != "":
        yield Reference(VOLUME, dig(claim, "spec", "volumeName"), namespaced=False)
    elif name != String(""):
        yield Reference(STORAGE_CLASS, name, namespaced=False)


def _of_pod(pod: Value, claim_templates: set[str | None]) -> Iterator[Reference]:
    spec, containers = dig(pod, "spec"), containers_of(pod)
    for field, gvk in (
        ("serviceAccountName", ACCOUNT),
        ("priorityClassName", PRIORITY_CLASS),
        ("runtimeClassName", RUNTIME_CLASS),
    ):
        if text(spec, field) != "":
            yield Reference(gvk, dig(spec, field), namespaced=gvk == ACCOUNT)
    for name in each(spec, "imagePullSecrets", "*", "name"):
        yield Reference(SECRET, name, required=False)
    for container in containers:
        for holder in each(container, "envFrom", "*"):
            yield from _sources(holder, "Ref")
        for holder in each(container, "env", "*", "valueFrom"):
            yield from _sources(holder, "KeyRef")
    # The kubelet sets up only the volumes that a container mounts.
    mounted = {text(one, "name") for c in containers for one in each(c, "volumeMounts", "*")}
    for volume in each(spec, "volumes", "*"):
        if (volume_name := text(volume, "name")) in claim_templates:
            continue  # a StatefulSet puts its own claim in this volume's place
        for name in each(volume, "persistentVolumeClaim", "claimName"):
            yield Reference(CLAIM, name)
        is_mounted = volume_name is not None and volume_name in mounted
        for holder in (volume, *each(volume, "projected", "sources", "*")):
            for reference in _sources(holder, ""):
                yield reference if is_mounted else reference._replace(required=False)


def _sources(holder: Value, suffix: str) -> Iterator[Reference]:
    for field, gvk in _SOURCES.items():
        for source in each(holder, field + suffix):
            is_volume = isinstance(source, Map) and "secretName" in source.entries
            name = dig(source, "secretName" if is_volume else "name")
            keys = (*each(source, "key"), *each(source, "items", "*", "key"))
            if not isinstance(name, Null):
                yield Reference(gvk, name, True, keys, text(source, "optional") in ("", "false"))


def keys_of(body: Value) -> set[str] | None:
    """Of a Secret or a ConfigMap. None unless we see them all."""
    parts = [dig(body, field) for field in ("data", "stringData", "binaryData")]
    if not isinstance(body, Map) or not all(isinstance(part, (Map, Null)) for part in parts):
        return None
    return {key for part in parts if isinstance(part, Map) for key in part.entries}
