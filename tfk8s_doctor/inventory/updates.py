"""The objects that a plan changes in place, and the changes that the server will refuse."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfk8s_doctor.inventory.objects import KubeObject
from tfk8s_doctor.inventory.providers import Provider
from tfk8s_doctor.kube.builtin.kinds import builtin_kinds
from tfk8s_doctor.kube.cluster import Absent, Questions
from tfk8s_doctor.kube.immutable import has_immutable_fields, refused_changes
from tfk8s_doctor.kube.objects import CRD
from tfk8s_doctor.kube.stakes import RefusedChange, Update
from tfk8s_doctor.kube.transitions import refused_transitions
from tfk8s_doctor.lang.values import Map

if TYPE_CHECKING:
    from tfk8s_doctor.inventory.inventory import Inventory


def refused_updates(inventory: Inventory) -> Iterator[tuple[KubeObject, list[RefusedChange]]]:
    for obj in _written_over(inventory):
        if changes := _refused(inventory, obj):
            yield obj, changes


def _written_over(inventory: Inventory) -> Iterator[KubeObject]:
    """Those whose body may meet an object that is there already."""
    for obj in inventory.objects:
        resource = obj.resource
        is_kept_up = not obj.origin.is_outside_release
        if resource.pending is False or not is_kept_up or not isinstance(obj.body, Map):
            continue
        takes_over = resource.is_new and obj.style.has_body and obj.takes_over
        in_place = resource.action in ("update", "maybe-replace") and not inventory.is_replaced(obj)
        if takes_over or in_place or (resource.action == "import" and obj.style.has_body):
            yield obj


def _refused(inventory: Inventory, obj: KubeObject) -> list[RefusedChange]:
    gvk, before, after = obj.gvk, obj.body_before, obj.body
    ref, view = inventory.ref(obj), obj.provider.view
    if gvk is None or (ref and isinstance(view.object(ref), Absent)):
        return []
    if gvk not in builtin_kinds():
        schema = inventory.validation.schema(obj)
        return refused_transitions(schema, before, after, obj.delivery) if schema else []
    in_files = refused_changes(gvk, before, after) if isinstance(before, Map) else None
    if in_files and obj.origin.source == "block" and not obj.style.has_body:
        # The state of a typed resource also holds all that the server has filled in.
        in_files = [change for change in in_files if change.transition == "change"]
    answers = view.stakes.refused
    in_cluster = answers.get(Update.of(ref, after)) if ref and answers else None
    if in_cluster is None or in_files is None:
        return list(in_cluster or in_files or ())
    # The object may have been mended by hand, and a webhook may have rewritten it.
    parts = {change.part for change in in_files}
    confirmed = [c for c in in_cluster if c.part in parts or gvk.kind == "PersistentVolumeClaim"]
    return confirmed + [change for change in in_files if change.transition == "remove"]


def questions_about_changes(inventory: Inventory) -> dict[Provider, Questions]:
    """To be asked once the kinds are known."""
    asked: dict[Provider, Questions] = {}

    def of(provider: Provider) -> Questions:
        return asked.setdefault(provider, Questions())

    for obj in _written_over(inventory):
        if obj.gvk and has_immutable_fields(obj.gvk) and (ref := inventory.ref(obj)):
            of(obj.provider).objects.add(ref)
            of(obj.provider).stakes.updates[Update.of(ref, obj.body)] = obj.body
    for obj in inventory.declared:
        if obj.style.is_release and obj.resource.recorded and (ref := inventory.ref(obj)):
            of(obj.provider).objects.add(ref)
    for old in inventory.prior_objects:
        provider = old.style.plans_with_cluster and inventory.losses.provider_of(old)
        if provider and old.config.gvk:
            of(provider).kinds.add(old.config.gvk)
    for cause in inventory.losses.causes:
        old = cause.old
        holds_crds = old.style.is_release or old.config.gvk == CRD
        if holds_crds and cause.provider and (ref := old.config.ref(old.style.is_release)):
            of(cause.provider).stakes.crds.add(ref)
    return asked


def questions_about_losses(inventory: Inventory) -> dict[Provider, Questions]:
    """To be asked last, since a release's CRDs are among the earlier answers."""
    asked: dict[Provider, Questions] = {}
    for loss in inventory.losses.all:
        if loss.cause.provider and loss.holder:
            asked.setdefault(loss.cause.provider, Questions()).stakes.holders.add(loss.holder)
    return asked
