"""What the server adds to, or derives from, the fields of certain kinds."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping

from tfk8s_doctor.kube.contents.fault import is_set
from tfk8s_doctor.kube.contents.inspection import Inspection
from tfk8s_doctor.lang.values import (
    Bool,
    Map,
    Null,
    Number,
    Opaque,
    Seq,
    String,
    Value,
    ValuePath,
    gaps,
)
from tfk8s_doctor.model.address import quote

_COMPUTE = "List it in computed_fields."
_TOLERATED = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
# By kind and map: the sibling maps from which it takes the keys that it lacks.
_SOURCES = {
    ("Pod", "requests"): ("limits",),
    ("LimitRange", "default"): ("max",),
    ("LimitRange", "defaultRequest"): ("default", "max", "min"),
    ("Secret", "data"): ("stringData",),
}


def is_inherited(inspection: Inspection, path: ValuePath) -> bool:
    """Whether the server fills in this key of a map, should it be left out."""
    *holder, heir, key = path
    sources = _SOURCES.get((inspection.gvk.kind, str(heir)), ()) if inspection.builtin else ()
    given = (inspection.at(*holder, source) for source in sources)
    return any(
        isinstance(source, Opaque) or (isinstance(source, Map) and key in source.entries)
        for source in given
    )


def of_kind(inspection: Inspection) -> None:
    if check := _CHECKS.get((inspection.gvk.group, inspection.gvk.kind)):
        check(inspection)


def of_pod_spec(inspection: Inspection, path: ValuePath, spec: Map) -> None:
    old, new = spec.entries.get("serviceAccount"), spec.entries.get("serviceAccountName")
    if isinstance(old, String) and isinstance(new, String) and old.text and new.text and old != new:
        fault = "is overwritten with serviceAccountName"
        inspection.rewritten((*path, "serviceAccount"), old, fault, "Delete the key.")


def _secret(inspection: Inspection) -> None:
    text, data = inspection.at("stringData"), inspection.at("data")
    if text is None or isinstance(text, Null) or (isinstance(text, Map) and not text.entries):
        return
    fault = "is merged into data by the server, and never returned"
    advice = "Move it to data with base64encode(), or list it in computed_fields."
    inspection.rewritten(
        ("stringData",), text, fault, advice, compute=True, certain=not isinstance(text, Opaque)
    )
    entries = text.entries if isinstance(text, Map) else {}
    if isinstance(data, Map) and any(_changes(data.entries.get(k), v) for k, v in entries.items()):
        fault = "gains the entries of stringData"
        inspection.rewritten(("data",), data, fault, _COMPUTE, compute=True)


def _changes(encoded: Value | None, plain: Value) -> bool:
    if isinstance(encoded, String) and isinstance(plain, String):
        return b64encode(plain.text.encode(errors="replace")).decode() != encoded.text
    return encoded is None and is_set(plain)


def _namespace(inspection: Inspection) -> None:
    _gains(inspection, ("metadata", "labels"), "kubernetes.io/metadata.name")
    _gains(inspection, ("spec", "finalizers"), "kubernetes")


def _job(inspection: Inspection) -> None:
    if inspection.at("spec", "manualSelector") in (None, Null(), Bool(False)):
        _gains(inspection, ("spec", "template", "metadata", "labels"), "controller-uid")


def _pod(inspection: Inspection) -> None:
    for group in ("containers", "initContainers"):
        for path in _items(inspection, "spec", group):
            _inherits(inspection, (*path, "resources"), "requests")
    tolerations = inspection.at("spec", "tolerations")
    if isinstance(tolerations, Seq) and tolerations.items and not gaps(tolerations):
        for taint in _TOLERATED:
            if not any(_tolerates(item, taint) for item in tolerations.items):
                fault = f"gains a toleration of {taint} from the server"
                path = ("spec", "tolerations")
                inspection.rewritten(path, tolerations, fault, _COMPUTE, compute=True)
                return


def _tolerates(toleration: Value, taint: str) -> bool:
    entries = toleration.entries if isinstance(toleration, Map) else {}
    key, effect = (getattr(entries.get(name), "text", "") for name in ("key", "effect"))
    return key in ("", taint) and effect in ("", "NoExecute")


def _limit_range(inspection: Inspection) -> None:
    for path in _items(inspection, "spec", "limits"):
        if inspection.at(*path, "type") == String("Container"):
            _inherits(inspection, path, "default")
            _inherits(inspection, path, "defaultRequest")


def _service(inspection: Inspection) -> None:
    path: ValuePath = ("spec", "sessionAffinityConfig", "clientIP", "timeoutSeconds")
    seconds = inspection.at(*path)
    unused = inspection.at("spec", "sessionAffinity") in (None, Null(), String("None"))
    if unused and isinstance(seconds, (Number, String)):
        fault = 'is dropped by the server unless sessionAffinity is "ClientIP"'
        inspection.rewritten(path, seconds, fault, "Delete sessionAffinityConfig.")


def _items(inspection: Inspection, *path: str | int) -> Iterator[ValuePath]:
    if isinstance(found := inspection.at(*path), Seq):
        yield from ((*path, position) for position in range(len(found.items)))


def _gains(inspection: Inspection, path: ValuePath, addition: str) -> None:
    """A map or list that is written out comes back with one more entry."""
    found = inspection.at(*path)
    if isinstance(found, Map):
        lacks = bool(found.entries) and addition not in found.entries
    elif isinstance(found, Seq):
        lacks = bool(found.items) and not gaps(found) and String(addition) not in found.items
    else:
        return
    if lacks:
        fault = f'gains "{addition}" from the server'
        inspection.rewritten(path, found, fault, _COMPUTE, compute=True)


def _inherits(inspection: Inspection, holder: ValuePath, heir: str) -> None:
    found = inspection.at(*holder, heir)
    if not isinstance(found, Map) or not found.entries:
        return
    for source in _SOURCES[inspection.gvk.kind, heir]:
        given = inspection.at(*holder, source)
        for key, item in given.entries.items() if isinstance(given, Map) else ():
            if key not in found.entries and isinstance(item, (Number, String)):
                fault = f"gains {quote(key)}, which the server copies from {source}"
                advice = "Set that key too, or list the map in computed_fields."
                inspection.rewritten((*holder, heir), found, fault, advice, compute=True)
                return


def _gaining(*path: str, addition: str) -> Callable[[Inspection], None]:
    return lambda inspection: _gains(inspection, path, addition)


_CHECKS: Mapping[tuple[str, str], Callable[[Inspection], None]] = {
    ("", "LimitRange"): _limit_range,
    ("", "Namespace"): _namespace,
    ("", "PersistentVolume"): _gaining(
        "metadata", "finalizers", addition="kubernetes.io/pv-protection"
    ),
    ("", "PersistentVolumeClaim"): _gaining(
        "metadata", "finalizers", addition="kubernetes.io/pvc-protection"
    ),
    ("", "Pod"): _pod,
    ("", "Secret"): _secret,
    ("", "Service"): _service,
    ("apps", "DaemonSet"): _gaining(
        "metadata", "annotations", addition="deprecated.daemonset.template.generation"
    ),
    ("batch", "Job"): _job,
}
