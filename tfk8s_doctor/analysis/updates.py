"""The objects that a plan changes in place, and the changes that the server will refuse."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.analysis.fresh_values import as_applied, will_change
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.builtin.kinds import builtin_kinds
from tfk8s_doctor.kube.contents.computed import ComputedFields, Key
from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.updates.immutable import ONLY_AFTER_APPLY, refused_changes
from tfk8s_doctor.kube.updates.manifest_update import ManifestUpdate
from tfk8s_doctor.kube.updates.transitions import refused_transitions
from tfk8s_doctor.kube.views.cluster import Absent, ExistingObject
from tfk8s_doctor.kube.views.impact import RefusedChange, Update
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Map, Unknown, Value, ValuePath
from tfk8s_doctor.model.address import Address


@per_inventory
def manifest_updates(inventory: Inventory) -> dict[KubeObject, ManifestUpdate]:
    updates = {}
    for obj in inventory.manifests:
        resource = obj.resource
        if resource.action != "update" or inventory.is_replaced(obj) or not obj.gvk:
            continue
        ref, schema = inventory.ref(obj), inventory.kinds.schema_at_apply(obj)
        if schema is None or (ref and isinstance(obj.provider.view.object(ref), Absent)):
            continue
        computed = ComputedFields.read(resource.argument("computed_fields"))
        before, after = obj.body_before, as_applied(obj)
        if isinstance(before, Map) and isinstance(after, Map) and computed.certain:
            recorded = resource.change.before("object") if resource.change.before else NULL
            updates[obj] = ManifestUpdate(obj.gvk.kind, schema, computed, before, after, recorded)
    return updates


def foreign_entries(inventory: Inventory, obj: KubeObject) -> list[tuple[ValuePath, str]]:
    """Keys that another manager has added to a map which the manifest sets, with that manager."""
    resource = obj.resource
    ref = inventory.ref(obj) if resource.action in ("update", "no-op") else None
    existing = ref and obj.provider.view.object(ref)
    if not isinstance(existing, ExistingObject) or not existing.fields:
        return []
    schema = inventory.kinds.schema_at_apply(obj)
    computed = ComputedFields.read(resource.argument("computed_fields"))
    is_planned = not (inventory.is_replaced(obj) or inventory.plan.world.has_applied(obj.address))
    if schema is None or not computed.certain or not is_planned:
        return []
    found: list[tuple[ValuePath, str]] = []
    for (*holder, key), manager in existing.fields:
        path, written = (*holder, Key(key)), dig(obj.body, *holder)
        is_added = isinstance(written, Map) and key not in written.entries
        if is_added and not computed.covers(path) and _is_map(schema, holder):
            found.append((path, manager))
    return found


def _is_map(schema: KindSchema, path: list[str]) -> bool:
    expected = Expected.of(schema)
    for depth, name in enumerate(path):
        if not depth and name == "metadata":
            expected = Expected.metadata()
        elif name in expected.fields:
            expected = expected.field(name)
        else:
            return False
    return expected.form == "map"


def body_sent(inventory: Inventory, obj: KubeObject) -> Value:
    update = manifest_updates(inventory).get(obj)
    return update.sent if update else obj.body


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


def _decided(obj: KubeObject, change: RefusedChange) -> RefusedChange:
    """A value that is drawn at random is unknown, and sure to change."""
    if change.doubt != ONLY_AFTER_APPLY or not isinstance(dig(obj.body, *change.path), Unknown):
        return change
    is_sure = will_change(obj, change.path, dig(obj.body_before, *change.path))
    return change._replace(doubt=None) if is_sure else change


def _refused(inventory: Inventory, obj: KubeObject) -> list[RefusedChange]:
    gvk, before, after = obj.gvk, obj.body_before, as_applied(obj)
    ref, view = inventory.ref(obj), obj.provider.view
    if gvk is None or (ref and isinstance(view.object(ref), Absent)):
        return []
    if gvk not in builtin_kinds():
        schema = inventory.kinds.schema_at_apply(obj)
        return refused_transitions(schema, before, after, obj.apply_method) if schema else []
    in_files = refused_changes(gvk, before, after) if isinstance(before, Map) else None
    if in_files and obj.origin.source == "block" and obj.applier.has_body:
        in_files = [_decided(obj, change) for change in in_files]
    elif in_files and obj.origin.source == "block":
        # The state of a typed resource also holds all that the server has filled in.
        in_files = [change for change in in_files if change.transition == "change"]
    answers = view.impact.refused
    in_cluster = answers.get(Update.of(ref, obj.body)) if ref and answers else None
    if in_cluster is None or in_files is None:
        return list(in_cluster or in_files or ())
    # The object may have been mended by hand, and a webhook may have rewritten it.
    parts = {change.part for change in in_files}
    confirmed = [c for c in in_cluster if c.part in parts or gvk.kind == "PersistentVolumeClaim"]
    return confirmed + [change for change in in_files if change.transition == "remove"]
