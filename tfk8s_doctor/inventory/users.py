"""Which of a root's objects need a namespace or a kind. The loss may be another root's."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from tfk8s_doctor.inventory.losses import Loss
from tfk8s_doctor.inventory.objects import KubeObject
from tfk8s_doctor.kube.objects import GroupVersionKind

if TYPE_CHECKING:
    from tfk8s_doctor.inventory.inventory import Inventory


class Users:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory

    def of(self, loss: Loss) -> list[KubeObject]:
        """One for each instance, in whatever cluster. What comes back still serves new objects."""
        if loss.kind:
            of_group = self._by_group.get(loss.kind.group, [])
            found = [obj for obj in of_group if obj.gvk and is_lost(loss, obj.gvk)]
        else:
            found = self._by_namespace.get(
                loss.config and loss.is_namespace and loss.config.name, []
            )
        by_address = {
            obj.address: obj
            for obj in reversed(found)
            if not loss.returns or obj.resource.action not in ("create", "replace")
        }
        return list(reversed(by_address.values()))

    @cached_property
    def _by_group(self) -> Mapping[str, list[KubeObject]]:
        index: dict[str, list[KubeObject]] = {}
        for obj in self._inventory.objects:
            if obj.gvk and not obj.origin.hooks:
                index.setdefault(obj.gvk.group, []).append(obj)
        return index

    @cached_property
    def _by_namespace(self) -> Mapping[Hashable, list[KubeObject]]:
        index: dict[Hashable, list[KubeObject]] = {}
        for obj in self._inventory.objects:
            namespaced = self._inventory.kinds.namespaced(obj)
            # Helm gives each object the release's namespace, whatever its scope.
            if namespaced or (namespaced is None and obj.origin.source == "block"):
                index.setdefault(obj.planned.effective_namespace(namespaced), []).append(obj)
        return index


def is_lost(loss: Loss, gvk: GroupVersionKind) -> bool:
    return bool(loss.kind and loss.kind.covers(gvk)) and loss.version in (None, gvk.version)
