"""The commands that make Terraform read an object afresh, and leave it in the cluster."""

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.model.address import Address


def reimport(
    inventory: Inventory, address: Address, obj: KubeObject | None
) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """Without an object that is still declared, it is only forgotten."""
    if obj and obj.applier.import_obstacle(obj.resource, obj.applier):
        return ()
    ref = obj and inventory.ref(obj)
    identifier = obj.applier.import_id(ref) if obj and ref else None
    forget = ("state rm", (str(address),))
    return (forget, ("import", (str(address), identifier))) if identifier else (forget,)
