"""The faults of a manifest that depend on which schema of its CRD the cluster has."""

from __future__ import annotations

from tfk8s_doctor.inventory.crds.kinds import Kinds
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents.fault import Fault
from tfk8s_doctor.kube.contents.fields import field_faults
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.validation.field import Refusal
from tfk8s_doctor.kube.validation.validate import validate
from tfk8s_doctor.lang.values import Map, ValuePath, once_for

_MISFITS = ("wrong-type", "stray-field", "dropped-field")


def broken_by_upgrade(kinds: Kinds, obj: KubeObject) -> list[Fault]:
    """Those that an upgrade of the CRD brings."""
    status = kinds.status(obj)
    if status is None or status.upgrade is None:
        return []
    return _only_with(obj, status.coming_schema or status.schema, status.upgrade.before)


def upgrade_brings(kinds: Kinds, obj: KubeObject, refusal: Refusal) -> bool:
    """Whether the server's validation took that part of it before the upgrade."""
    status = kinds.status(obj)
    if not (status and status.upgrade and obj.gvk and isinstance(obj.body, Map)):
        return False
    before = status.upgrade.before
    earlier = once_for(obj.body, validate, obj.gvk, before, obj.apply_method)
    return not (before.types_only or earlier.unchecked or refusal.path in earlier.refusals)


def upgrade_paths(kinds: Kinds, obj: KubeObject) -> set[ValuePath]:
    """The fields that the rules about upgrades report, and no others should."""
    return {fault.path for fault in (*broken_by_upgrade(kinds, obj), *awaiting_upgrade(kinds, obj))}


def awaiting_upgrade(kinds: Kinds, obj: KubeObject) -> list[Fault]:
    """Those that a CRD in crds/ would solve, if Helm ever applied it."""
    status = kinds.status(obj)
    return _only_with(obj, status.schema if status else None, _in_crds_folder(kinds, obj))


def crds_folder_solves(kinds: Kinds, obj: KubeObject, refusal: Refusal) -> bool:
    """The same, for what the server's validation refuses."""
    if not ((newer := _in_crds_folder(kinds, obj)) and obj.gvk and isinstance(obj.body, Map)):
        return False
    verdict = once_for(obj.body, validate, obj.gvk, newer, obj.apply_method)
    return not (newer.types_only or verdict.unchecked or refusal.path in verdict.refusals)


def _in_crds_folder(kinds: Kinds, obj: KubeObject) -> KindSchema | None:
    status = kinds.status(obj)
    if status is None or status.stale is None or obj.gvk is None or status.installers:
        return None
    if status.guesses:  # we do not know what the cluster has in its place
        return None
    return (status.stale.installation.custom_kind.versions or {}).get(obj.gvk.version)


def _only_with(obj: KubeObject, schema: KindSchema | None, other: KindSchema | None) -> list[Fault]:
    if not (obj.gvk and obj.applier.plans_with_cluster and schema and other) or schema == other:
        return []
    computed = obj.resource.argument("computed_fields")
    own, others = (field_faults(obj.config.body, obj.gvk, s, computed) for s in (schema, other))
    either_way = {fault.path for fault in others if fault.kind in _MISFITS}
    return [fault for fault in own if fault.kind in _MISFITS and fault.path not in either_way]
