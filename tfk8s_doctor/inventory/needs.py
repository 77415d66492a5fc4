"""What a root's objects need of its neighbours."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from tfk8s_doctor.inventory.neighbours import Foreign
from tfk8s_doctor.inventory.objects import KubeObject, shown
from tfk8s_doctor.kube.cluster import ExistingObject
from tfk8s_doctor.model.needs import Need
from tfk8s_doctor.plan.instance import Instance

if TYPE_CHECKING:
    from tfk8s_doctor.inventory.inventory import Inventory


def needs_of(inventory: Inventory) -> Iterator[Need]:
    for obj in inventory.objects if inventory.neighbours.me else ():
        status, placement = inventory.kinds.status(obj), inventory.namespaces.of(obj)
        if status and status.elsewhere:
            yield _need(obj, status.elsewhere, status.elsewhere.item.instance)(
                kind="crd",
                subject=f"the CRD of {obj.gvk}",
                is_pending=status.is_awaited,
                at_plan=obj.style.plans_with_cluster,
                arrives_late=status.elsewhere.item.installation.delayed,
            )
        if placement and placement.elsewhere:
            maker = placement.elsewhere.item.resource
            is_there = isinstance(placement.seen, ExistingObject)
            yield _need(obj, placement.elsewhere, maker)(
                kind="namespace",
                subject=f"the namespace {shown(placement.name)}",
                is_pending=maker.is_new and not is_there,
                at_plan=False,
            )
        arrives = obj.resource.action in ("create", "import")
        for prior in inventory.recorded_in_other_roots(obj) if arrives else ():
            if prior.item.removal:  # it is let go of before it is taken over
                yield Need(
                    address=obj.address,
                    span=obj.resource.block.header,
                    root=prior.root,
                    environment=prior.member.environment,
                    kind="object",
                    subject=obj.title,
                )


def _need(obj: KubeObject, other: Foreign[object], source: Instance) -> partial[Need]:
    conditions = (*obj.resource.conditions, *source.conditions)
    return partial(
        Need,
        address=obj.address,
        span=obj.resource.block.header,
        root=other.root,
        environment=other.member.environment,
        source=source.target,
        source_span=source.block.header,
        doubts=(*other.doubts, *map(str, conditions)),
    )
