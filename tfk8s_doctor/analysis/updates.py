"""The objects that a plan changes in place, and the changes that the server will refuse."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.builtin.kinds import builtin_kinds
from tfk8s_doctor.kube.updates.immutable import refused_changes
from tfk8s_doctor.kube.updates.transitions import refused_transitions
from tfk8s_doctor.kube.views.cluster import Absent
from tfk8s_doctor.kube.views.impact import RefusedChange, Update
from tfk8s_doctor.lang.values import Map
from tfk8s_doctor.model.address import Address


@per_inventory
def refused_updates(inventory: Inventory) -> dict[KubeObject, list[RefusedChange]]:
    return {obj: found for obj in written_over(inventory) if (found := _refused(inventory, obj))}


@per_inventory
def unseen_updates(inventory: Inventory) -> dict[Address, str]:
    """For each instance, an immutable field that holds a value which we cannot compare."""
    refused = refused_updates(inventory).items()
    return {
        obj.address: change.part for obj, found in refused for change in found if not change.seen
    }


def written_over(inventory: Inventory) -> Iterator[KubeObject]:
    """Those whose body may meet an object that is there already."""
    for obj in inventory.objects:
        resource = obj.resource
        is_kept_up = not obj.origin.is_outside_release
        if resource.pending is False or not is_kept_up or not isinstance(obj.body, Map):
            continue
        takes_over = resource.is_new and obj.applier.has_body and obj.takes_over
        in_place = resource.action in ("update", "maybe-replace") and not inventory.is_replaced(obj)
        if takes_over or in_place or (resource.action == "import" and obj.applier.has_body):
            yield obj


def _refused(inventory: Inventory, obj: KubeObject) -> list[RefusedChange]:
    gvk, before, after = obj.gvk, obj.body_before, obj.body
    ref, view = inventory.ref(obj), obj.provider.view
    if gvk is None or (ref and isinstance(view.object(ref), Absent)):
        return []
    if gvk not in builtin_kinds():
        schema = inventory.kinds.schema_at_apply(obj)
        return refused_transitions(schema, before, after, obj.apply_method) if schema else []
    in_files = refused_changes(gvk, before, after) if isinstance(before, Map) else None
    if in_files and obj.origin.source == "block" and not obj.applier.has_body:
        # The state of a typed resource also holds all that the server has filled in.
        in_files = [change for change in in_files if change.transition == "change"]
    answers = view.impact.refused
    in_cluster = answers.get(Update.of(ref, after)) if ref and answers else None
    if in_cluster is None or in_files is None:
        return list(in_cluster or in_files or ())
    # The object may have been mended by hand, and a webhook may have rewritten it.
    parts = {change.part for change in in_files}
    confirmed = [c for c in in_cluster if c.part in parts or gvk.kind == "PersistentVolumeClaim"]
    return confirmed + [change for change in in_files if change.transition == "remove"]
