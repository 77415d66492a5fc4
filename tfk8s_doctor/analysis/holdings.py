"""The namespaces, CRDs and volumes that go when an applied instance is destroyed."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.inventory.objects.kube_object import PriorObject
from tfk8s_doctor.kube.crds import CustomKind, read_crd
from tfk8s_doctor.kube.objects import CRD, NAMESPACE, GroupVersionKind
from tfk8s_doctor.kube.views.impact import StoredCrd
from tfk8s_doctor.lang.values import NULL, Opaque, String, Value, to_python, walk
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.changes import recorded_arguments

CLAIM = GroupVersionKind("", "v1", "PersistentVolumeClaim")
VOLUME = GroupVersionKind("", "v1", "PersistentVolume")
MAY_BE_KEPT = "its chart may ask Helm to keep that"


class HeldCrd(NamedTuple):
    custom_kind: CustomKind
    stored: tuple[str, ...]  # the versions in which the server may have objects
    kept: bool = False  # Helm upgrades it, and leaves it behind
    doubts: tuple[str, ...] = ()  # about its being there, and going


class HeldObject(NamedTuple):
    config: ObjectConfig
    doubts: tuple[str, ...] = ()


def held_objects(inventory: Inventory, old: PriorObject) -> Iterator[HeldObject]:
    """Its namespaces, claims and volumes."""
    if not old.applier.is_release:
        if old.config.gvk in (NAMESPACE, CLAIM, VOLUME):
            yield HeldObject(old.config)
        return
    rendered = inventory.chart_history.objects.get(old.address, [])
    for config, origin in rendered:
        if config.gvk in (NAMESPACE, CLAIM, VOLUME) and not origin.kept:
            yield HeldObject(config)
    recorded = recorded_arguments(inventory.plan.prior.entries[old.address])
    releases = (inventory.previous or inventory).releases
    for name in () if rendered else releases.contents(recorded).namespaces:
        yield HeldObject(ObjectConfig(NAMESPACE, String(name), NULL), (MAY_BE_KEPT,))


def held_crds(inventory: Inventory, old: PriorObject, provider: Provider | None) -> list[HeldCrd]:
    """The cluster knows best. A state names a chart, but the files hold only today's."""
    ref = old.config.ref(old.applier.is_release)
    stored = provider.view.impact.crds.get(ref) if provider and ref else None
    written = list(_written_crds(inventory, old))
    if stored is None:
        return written
    by_kind = {(one.custom_kind.group, one.custom_kind.kind): one.custom_kind for one in written}
    return [_as_stored(crd, by_kind.get((crd.group, crd.kind))) for crd in stored]


def _as_stored(crd: StoredCrd, written: CustomKind | None) -> HeldCrd:
    schemas = (written and written.versions) or {}
    versions = {name: schemas.get(name) for name in crd.served}
    return HeldCrd(CustomKind(crd.group, crd.kind, versions=versions), crd.stored, crd.kept)


def _written_crds(inventory: Inventory, old: PriorObject) -> Iterator[HeldCrd]:
    if old.config.gvk == CRD and (kind := read_crd(to_python(old.config.body))):
        yield HeldCrd(kind, (kind.storage,) if kind.storage else ())
    if not old.applier.is_release:
        return
    recorded = recorded_arguments(inventory.plan.prior.entries[old.address])
    releases = (inventory.previous or inventory).releases
    # Many charts put annotations from their values on their CRDs, which the catalog cannot tell.
    given = (value for name in ("values", "set") for _, value in walk(recorded(name)))
    may_ask = any(map(_may_name_policy, given))
    for one in releases.contents(recorded).installations:
        if one.place == "templates":
            doubts = [] if one.certain else ["we cannot see whether it installed that CRD"]
            doubts += [MAY_BE_KEPT] if one.kept is None or (may_ask and not one.span) else []
            storage = one.custom_kind.storage
            stored = (storage,) if storage and one.certain else ()
            yield HeldCrd(one.custom_kind, stored, bool(one.kept), tuple(doubts))


def _may_name_policy(value: Value) -> bool:
    pieces = value.parts if isinstance(value, Opaque) else [getattr(value, "text", "")]
    return any(isinstance(piece, str) and "resource-policy" in piece for piece in pieces)
