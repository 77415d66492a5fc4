"""Who still needs the namespace or the kind that a plan takes away, in this root or another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace

from tfk8s_doctor.analysis.losses import Loss, losses_of
from tfk8s_doctor.inventory.index import InOtherRoot
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, PriorObject
from tfk8s_doctor.kube.objects import GroupVersionKind


def users_in_root(inventory: Inventory, loss: Loss) -> list[KubeObject]:
    provider, same_cluster = loss.cause.provider, inventory.providers.same_cluster
    return [
        obj for obj in _users(inventory, loss) if provider and same_cluster(provider, obj.provider)
    ]


def users_elsewhere(inventory: Inventory, loss: Loss) -> Iterator[InOtherRoot[KubeObject]]:
    index = inventory.index
    if (me := index.me) is None or not (loss.kind or loss.is_namespace):
        return
    exported_loss = replace(loss, config=loss.config and me.exported(loss.config))
    for member in index.other_roots:
        for obj in _users(inventory.surroundings.inventories[member], exported_loss):
            is_linked = bool(loss.kind and obj.gvk and index.is_only_source(me, member, obj.gvk))
            if found := index.nearby(loss.cause.old, member, obj, obj.provider, is_linked):
                yield found


def lost_elsewhere(
    inventory: Inventory, old: PriorObject, gvk: GroupVersionKind
) -> Iterator[InOtherRoot[Loss]]:
    """The other roots' losses of an applied object's kind, or of that version of it."""
    index = inventory.index
    for member in dict.fromkeys(m for m, _ in index.tables.applied_installers.get(gvk.group, ())):
        for loss in losses_of(inventory.surroundings.inventories[member]).all if index.me else ():
            if index.me and _is_lost(loss, gvk) and not loss.returns:
                is_linked = index.is_only_source(member, index.me, gvk)
                if found := index.nearby(old, member, loss, loss.cause.old, is_linked):
                    yield found


def _users(inventory: Inventory, loss: Loss) -> list[KubeObject]:
    """One for each instance, in whatever cluster. What comes back still serves new objects."""
    if loss.kind:
        of_group = _by_need(inventory).get(loss.kind.group, [])
        found = [obj for obj in of_group if obj.gvk and _is_lost(loss, obj.gvk)]
    else:
        found = _by_need(inventory).get(loss.config and loss.is_namespace and loss.config.name, [])
    by_address = {
        obj.address: obj
        for obj in reversed(found)
        if not loss.returns or obj.resource.action not in ("create", "replace")
    }
    return list(reversed(by_address.values()))


@per_inventory
def _by_need(inventory: Inventory) -> Mapping[Hashable, list[KubeObject]]:
    """Each object under its API group, and under the value that names its namespace."""
    table: dict[Hashable, list[KubeObject]] = defaultdict(list)
    for obj in inventory.objects:
        if obj.gvk and not obj.origin.hooks:
            table[obj.gvk.group].append(obj)
        namespaced = inventory.kinds.namespaced(obj)
        # Helm gives each object the release's namespace, whatever its scope.
        if namespaced or (namespaced is None and obj.origin.source == "block"):
            table[obj.planned.effective_namespace(namespaced)].append(obj)
    return table


def _is_lost(loss: Loss, gvk: GroupVersionKind) -> bool:
    return bool(loss.kind and loss.kind.covers(gvk)) and loss.version in (None, gvk.version)
