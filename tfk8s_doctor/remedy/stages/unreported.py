"""Blocks that a stage must avoid, though no rule reports them."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.inventory.clusters.nodes import uses_kubernetes
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.instances_unknown_at_plan import ID as INSTANCES_UNKNOWN
from tfk8s_doctor.rules.shared.unknowns import unknown_origins


def unknown_counts(inventory: Inventory) -> Iterator[Finding]:
    """An unknown `count` or `for_each` away from Kubernetes stops a stage as surely as any."""
    plan = inventory.plan
    reported = {item.address for item in inventory.repeated}
    for module in plan.root.tree.walk():
        calls = {f"module.{name}": block for name, block in module.module.calls.items()}
        for name, block in (module.module.resources | calls).items():
            repeated = block.body.attributes.keys() & {"count", "for_each"}
            for scope in plan.scopes_of(module) if repeated else ():
                expansion, address = scope.expansion(name), scope.address.child(name)
                if expansion.fault != "unknown" or expansion.value is None or address in reported:
                    continue
                origins = unknown_origins(expansion.value)
                if origins and origins[0].certain and all(o.waits_for for o in origins):
                    # A warning, since we have no schemas of other providers.
                    yield Finding(
                        rule=INSTANCES_UNKNOWN,
                        severity="warning",
                        phase="plan",
                        address=address,
                        message=f"Terraform cannot list the instances of {address} while it plans.",
                        primary=Label(block.header, "must be known to plan"),
                        apply_first=tuple(
                            sorted({a for o in origins for a in o.waits_for}, key=str)
                        ),
                        prerequisite="instances",
                    )


def doubtful(inventory: Inventory) -> Iterator[Address]:
    """What may need an earlier stage for all we can tell, and so is best left to the last."""
    plan = inventory.plan
    for obj in inventory.manifests:
        status = inventory.kinds.status(obj)
        if obj.resource.pending and not (status and status.served):
            yield obj.resource.address
    for module in plan.absent_modules():
        if module.is_new and uses_kubernetes(plan, module.node, plan.graph.nodes[module.node]):
            yield module.address
