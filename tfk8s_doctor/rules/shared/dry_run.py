"""When the provider sends a manifest to the server while it plans."""

from typing import Literal, TypeAlias

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject

DryRun: TypeAlias = Literal["alpha", "schemaless", "unseen"]

_A_SCHEMA = "To fix it permanently, give the CRD a schema: an openAPIV3Schema with properties."
GIVE_IT_A_SCHEMA: dict[DryRun, str] = {
    "alpha": "To fix it permanently, move to the hashicorp/kubernetes provider.",
    "schemaless": _A_SCHEMA,
    "unseen": f"We cannot see the CRD; --live can. {_A_SCHEMA}",
}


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
