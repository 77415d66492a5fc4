"""The faults of a manifest that hang on which schema of its CRD the cluster has."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfk8s_doctor.inventory.objects import KubeObject
from tfk8s_doctor.kube.contents.fault import Fault
from tfk8s_doctor.kube.contents.fields import field_faults
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.validation.field import Refusal
from tfk8s_doctor.kube.validation.validate import validate
from tfk8s_doctor.lang.values import Map, ValuePath, once_for

if TYPE_CHECKING:
    from tfk8s_doctor.inventory.inventory import Inventory

_MISFITS = ("wrong-type", "stray-field", "dropped-field")


class SchemaChanges:
    def __init__(self, inventory: Inventory) -> None:
        self._kinds = inventory.kinds

    def broken(self, obj: KubeObject) -> list[Fault]:
        """Those that an upgrade of the CRD brings."""
        status = self._kinds.status(obj)
        if status is None or status.upgrade is None:
            return []
        return _only_with(obj, status.coming_schema or status.schema, status.upgrade.before)

    def brings(self, obj: KubeObject, refusal: Refusal) -> bool:
        """Whether the server's validation took that part of it before the upgrade."""
        status = self._kinds.status(obj)
        if not (status and status.upgrade and obj.gvk and isinstance(obj.body, Map)):
            return False
        before = status.upgrade.before
        earlier = once_for(obj.body, validate, obj.gvk, before, obj.delivery)
        return not (before.types_only or earlier.unchecked or refusal.path in earlier.refusals)

    def paths(self, obj: KubeObject) -> set[ValuePath]:
        """Where the rules about upgrades have the word."""
        return {fault.path for fault in (*self.broken(obj), *self.awaiting(obj))}

    def awaiting(self, obj: KubeObject) -> list[Fault]:
        """Those that a CRD in crds/ would solve, if Helm ever applied it."""
        status = self._kinds.status(obj)
        if status is None or status.stale is None or obj.gvk is None or status.installers:
            return []
        newer = (status.stale.installation.custom_kind.versions or {}).get(obj.gvk.version)
        return _only_with(obj, status.schema, newer)


def _only_with(obj: KubeObject, schema: KindSchema | None, other: KindSchema | None) -> list[Fault]:
    if not (obj.gvk and obj.style.plans_with_cluster and schema and other) or schema == other:
        return []
    computed = obj.resource.argument("computed_fields")
    own, others = (field_faults(obj.config.body, obj.gvk, s, computed) for s in (schema, other))
    either_way = {fault.path for fault in others if fault.kind in _MISFITS}
    return [fault for fault in own if fault.kind in _MISFITS and fault.path not in either_way]
