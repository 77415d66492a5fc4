"""When the provider sends a manifest to the server while it plans."""

from typing import Literal, TypeAlias

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.plan.resources import ResourceInstance

DryRun: TypeAlias = Literal["alpha", "schemaless", "unseen"]


def lasting_cure(inventory: Inventory, obj: KubeObject, dry_run: DryRun, otherwise: str) -> str:
    """`otherwise` completes "To fix it permanently, ..." for one who cannot change the CRD."""
    if dry_run == "alpha":
        return "To fix it permanently, move to the hashicorp/kubernetes provider."
    if _has_own_crd(inventory, obj):
        return "To fix it permanently, give the CRD a schema: an openAPIV3Schema with properties."
    unseen = "We cannot see the CRD; --live can. " if dry_run == "unseen" else ""
    return f"{unseen}To fix it permanently, {otherwise}, or ask the CRD's publisher for a schema."


def _has_own_crd(inventory: Inventory, obj: KubeObject) -> bool:
    """Whether the user's files declare it, and it is no copy of a well-known operator's."""
    status, gvk = inventory.kinds.status(obj), obj.gvk
    if status is None or gvk is None or inventory.plan.world.catalog.charts_for(gvk.group):
        return False
    installers = [one for one in inventory.installers.configured if one.covers(gvk)]
    installers += [status.elsewhere.item] if status.elsewhere else []
    return any(
        isinstance(source, ResourceInstance)
        and source.type in ("kubernetes_manifest", "kubectl_manifest")
        and not source.plan.graph.nodes[source.node].owner.downloaded
        for source in (one.instance for one in installers)
    )


def dry_run_of(inventory: Inventory, obj: KubeObject) -> DryRun | None:
    """Why the manifest is dry-run, or None. "unseen": that depends on a CRD that we lack."""
    if obj.provider.is_alpha:
        return "alpha"
    status = inventory.kinds.status(obj)
    if status is None or not status.custom:
        return None
    if status.structured is None:
        if obj.gvk and inventory.plan.world.catalog.has_schema(obj.gvk.group, obj.gvk.kind):
            return None
        return "unseen" if status.served is not False or status.installers else None
    return None if status.structured else "schemaless"
