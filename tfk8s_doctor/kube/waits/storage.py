"""Storage classes, and whether a claim fits the volume that it names."""

from __future__ import annotations

from tfk8s_doctor.kube.updates.immutable import size_of
from tfk8s_doctor.kube.waits.fields import text, texts
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Value

DEFAULT_MARKS = (
    "storageclass.kubernetes.io/is-default-class",
    "storageclass.beta.kubernetes.io/is-default-class",
)


def may_be_default(storage_class: Value) -> bool:
    marks = (text(storage_class, "metadata", "annotations", mark) for mark in DEFAULT_MARKS)
    return any(mark in ("true", None) for mark in marks)


def misfit(claim: Value, volume: Value) -> tuple[Value, str] | None:
    """What the claim asks for in vain, and how to say that: "<it> asks for ..."."""
    asked, given = dig(claim, "spec"), dig(volume, "spec")
    if text(given, "claimRef", "name") != "":
        return None  # a volume that is reserved is bound with fewer checks
    wanted, offered = texts(asked, "accessModes"), texts(given, "accessModes")
    if offered and None not in (*wanted, *offered) and not set(wanted) <= set(offered):
        return dig(asked, "accessModes"), "an access mode that it lacks"
    size = dig(asked, "resources", "requests", "storage")
    needed, held = size_of(size), size_of(dig(given, "capacity", "storage"))
    if needed is not None and held is not None and needed > held:
        return size, "more storage than it has"
    name, own = text(asked, "storageClassName"), text(given, "storageClassName")
    older = text(volume, "metadata", "annotations", "volume.beta.kubernetes.io/storage-class")
    if name and own is not None and older == "" and name != own:
        return dig(asked, "storageClassName"), "a storage class that is not the volume's"
    return None
