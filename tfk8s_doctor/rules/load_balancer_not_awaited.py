"""A load balancer's address is read from a resource that does not wait for one."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.lang.values import Null, String
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.plan.instance import switch
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.block_edits import with_argument
from tfk8s_doctor.rules.shared.targets import absences
from tfk8s_doctor.rules.shared.uses import AttributeRead, reader_of, reads_of_instance
from tfk8s_doctor.rules.symptom import Symptom

ID = "load-balancer-not-awaited"
_WAIT = "wait_for_load_balancer"
_ADDRESSES = ("status", 0, "load_balancer", 0, "ingress")
_SERVICES = ("kubernetes_service", "kubernetes_service_v1")
_INGRESSES = ("kubernetes_ingress", "kubernetes_ingress_v1")


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.declared:
        resource = obj.resource
        if resource.type not in (*_SERVICES, *_INGRESSES) or not resource.is_new:
            continue
        kind = resource.argument("spec", "type")
        is_other = isinstance(kind, (String, Null)) and kind != String("LoadBalancer")
        has_none = resource.type in _SERVICES and is_other
        if not has_none and not _returns_at_once(obj):
            continue
        for use in reads_of_instance(resource):
            # Which instance a computed key picks, we cannot tell.
            is_this_one = use.key == resource.address.key or not has_none
            if is_this_one and _indexes_address(use):
                yield _finding(obj, use, has_none)
    yield from _through_data_sources(inventory)


def _through_data_sources(inventory: Inventory) -> Iterator[Finding]:
    """One that is read as soon as its object has been created."""
    graph = inventory.plan.graph
    for target, _, creators in absences(inventory):
        source = target.instance
        if source.type not in (*_SERVICES, *_INGRESSES) or not source.pending or not creators:
            continue
        creator = creators[0]
        # Anything else that it waits for may be there to pass the time.
        if graph.nearest_resources(source.node) != [creator.resource.node]:
            continue
        for use in reads_of_instance(source) if _returns_at_once(creator) else ():
            if _indexes_address(use):
                finding = _finding(creator, use, False)
                finding = replace(finding, address=reader_of(source, use))
                if creator.resource.type not in (*_SERVICES, *_INGRESSES):
                    advice = "Allow for an empty list with try(), or read it in a later root."
                    finding = replace(finding, advice=advice, replacement=None, edits=())
                yield finding.doubted(*source.conditions)


def _returns_at_once(obj: KubeObject) -> bool:
    resource, is_service = obj.resource, obj.gvk is not None and obj.gvk.kind == "Service"
    if not resource.is_new:
        return False
    if obj.applier.has_body:
        return not {"wait", "wait_for"} & set(resource.argument_names)
    # A Service is waited for unless the block says not to. Helm never waits for an Ingress.
    waits = resource.argument("wait" if obj.is_rendered else _WAIT)
    if obj.is_rendered and not is_service:
        return True
    return switch(waits) is False and not (is_service and isinstance(waits, Null))


def _indexes_address(use: AttributeRead) -> bool:
    return use.is_sure and use.path[:5] == _ADDRESSES and len(use.path) > 5


def _finding(obj: KubeObject, use: AttributeRead, has_none: bool) -> Finding:
    resource = obj.resource
    why = "is not of the type LoadBalancer" if has_none else "does not wait for its load balancer"
    finding = Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=reader_of(resource, use),
        message=f"{sentence(obj.title)} {why}, so it has no address when this is read.",
        primary=Label(use.spans[-1], "indexes an empty list"),
        related=(Label(resource.block.header, why),),
        terraform_says="Invalid index: the collection has no elements",
        advice='Set type = "LoadBalancer".' if has_none else f"Make {resource.node} wait:",
        replacement=None if has_none else f"{_WAIT} = true",
        edits=() if has_none else with_argument(resource.block, _WAIT, "true"),
        cause=resource.node,
        first_apply_only=not has_none,
    )
    doubts = [] if has_none else ["a controller may give it one at once"]
    return finding.doubted(*resource.conditions, *doubts)


RULE = Rule(
    id=ID,
    summary="A load balancer's address is read without waiting for it",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "a load balancer's address is not waited for",
            "Invalid index ... the collection has no elements",
            if_so="Set wait_for_load_balancer = true.",
            is_general=True,
        ),
    ),
)
