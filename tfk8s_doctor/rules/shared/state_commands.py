"""The commands that make Terraform read an object afresh, and leave it in the cluster."""

from shlex import quote

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects import KubeObject
from tfk8s_doctor.model.address import Address


def reimport(inventory: Inventory, address: Address, obj: KubeObject | None) -> str:
    """Without an object that is still declared, it is only forgotten."""
    engine, name = inventory.plan.root.engine, quote(str(address))
    ref = obj and inventory.ref(obj)
    identifier = obj.style.import_id(ref) if obj and ref else None
    forget = f"{engine} state rm {name}"
    return f"{forget}\n{engine} import {name} {quote(identifier)}" if identifier else forget
