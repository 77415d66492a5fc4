"""What a root needs of other roots, from which their order follows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tfk8s_doctor.analysis.waits.requirements import is_custom, requirements_of
from tfk8s_doctor.analysis.waits.waiting import starts_anew, wait_of
from tfk8s_doctor.inventory.index import InOtherRoot
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, shown
from tfk8s_doctor.inventory.objects.targets import Target
from tfk8s_doctor.kube.views.cluster import ExistingObject
from tfk8s_doctor.kube.waits.references import named_outside_namespaces
from tfk8s_doctor.model.needs import Need
from tfk8s_doctor.plan.instance import Instance


@per_inventory
def needs_of(inventory: Inventory) -> list[Need]:
    needs = list(inventory.surroundings.reads)
    if inventory.index.me:
        needs += (need for obj in inventory.objects for need in _of_object(inventory, obj))
        needs += (need for target in inventory.targets for need in _of_target(inventory, target))
    return needs


def _of_object(inventory: Inventory, obj: KubeObject) -> Iterator[Need]:
    status, namespace = inventory.kinds.status(obj), inventory.namespace_of(obj)
    if status and status.elsewhere:
        yield _need(obj.resource, status.elsewhere, status.elsewhere.item.instance)(
            kind="crd",
            subject=f"the CRD of {obj.gvk}",
            is_pending=status.is_awaited,
            at_plan=obj.applier.plans_with_cluster,
            arrives_late=status.elsewhere.item.installation.delayed,
        )
    if namespace and namespace.elsewhere:
        maker = namespace.elsewhere.item.resource
        yield _need(obj.resource, namespace.elsewhere, maker)(
            kind="namespace",
            subject=f"the namespace {shown(namespace.name)}",
            is_pending=maker.is_new and not isinstance(namespace.seen, ExistingObject),
            at_plan=False,
        )
    yield from _awaited(inventory, obj)
    has_removals = inventory.index.tables.has_removals
    for prior in inventory.owners(obj).recorded_elsewhere if has_removals else ():
        # It is let go of before it is taken over.
        if prior.item.removal and obj.resource.action in ("create", "import"):
            yield Need(
                address=obj.address,
                span=obj.resource.block.header,
                root=prior.root,
                environment=prior.member.environment,
                kind="handover",
                subject=obj.title,
            )


def _awaited(inventory: Inventory, obj: KubeObject) -> Iterator[Need]:
    """What its pods or its claim need, where its resource waits for them."""
    requirements = requirements_of(inventory)
    if not _may_name_another_roots(inventory, obj) or (wait := wait_of(obj)) is None:
        return
    for one in requirements.of(obj):
        owners = requirements.owners(one)
        if one.reference.required and not one.makers and owners.declared_elsewhere:
            other = owners.declared_elsewhere[0]
            maker, is_there = other.item.resource, isinstance(owners.in_cluster, ExistingObject)
            need = _need(obj.resource, other, maker)(
                kind="object",
                subject=one.title,
                is_pending=maker.is_new and not is_there and bool(starts_anew(obj)),
                at_plan=False,
            )
            yield replace(need, doubts=(*need.doubts, *wait.doubts))


def _may_name_another_roots(inventory: Inventory, obj: KubeObject) -> bool:
    """It spares evaluating the pods of a root that has its namespaces to itself."""
    index = inventory.index
    if (obj.gvk and is_custom(obj.gvk)) or index.shares_namespace(obj):
        return True
    return any(map(index.tables.declared.of_kind, named_outside_namespaces(obj.gvk)))


def _of_target(inventory: Inventory, target: Target) -> Iterator[Need]:
    instance, owners = target.instance, inventory.owners_of_target(target)
    for other in () if owners.declared else owners.declared_elsewhere[:1]:
        maker, is_there = other.item.resource, isinstance(owners.in_cluster, ExistingObject)
        need = _need(instance, other, maker)(
            kind="object",
            subject=target.title,
            is_pending=maker.is_new and not is_there and (instance.is_new or not target.is_patched),
            at_plan=instance in inventory.read_at_plan,
        )
        may_pass = () if target.is_patched else ("a data source may do without its object",)
        yield replace(need, doubts=(*need.doubts, *may_pass))


def _need(user: Instance, other: InOtherRoot[object], source: Instance) -> partial[Need]:
    return partial(
        Need,
        address=user.address,
        span=user.block.header,
        root=other.root,
        environment=other.member.environment,
        source=source.target,
        source_span=source.block.header,
        doubts=(*other.doubts, *map(str, (*user.conditions, *source.conditions))),
    )
