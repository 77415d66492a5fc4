"""A load balancer's address is read from a resource that does not wait for one."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects import KubeObject
from tfk8s_doctor.lang.values import Null, String
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.plan.instance import switch
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.block_edits import with_argument
from tfk8s_doctor.rules.shared.uses import Use, Uses, reader_of
from tfk8s_doctor.rules.symptom import Symptom

ID = "load-balancer-not-awaited"
_WAIT = "wait_for_load_balancer"
_ADDRESSES = ("status", 0, "load_balancer", 0, "ingress")
_SERVICES = ("kubernetes_service", "kubernetes_service_v1")
_INGRESSES = ("kubernetes_ingress", "kubernetes_ingress_v1")


def check(inventory: Inventory) -> Iterator[Finding]:
    uses = Uses()
    for obj in inventory.declared:
        resource = obj.resource
        if resource.type not in (*_SERVICES, *_INGRESSES) or not resource.is_new:
            continue
        waits, kind = resource.argument(_WAIT), resource.argument("spec", "type")
        is_service = resource.type in _SERVICES
        has_none = (
            is_service and isinstance(kind, (String, Null)) and kind != String("LoadBalancer")
        )
        # A Service waits unless it is told not to.
        if not has_none and (
            switch(waits) is not False or (is_service and isinstance(waits, Null))
        ):
            continue
        for use in uses.of_instance(resource):
            # Which instance a computed key picks, we cannot tell.
            is_this_one = use.key == resource.address.key or not has_none
            if use.is_sure and is_this_one and use.path[:5] == _ADDRESSES and use.path[5:]:
                yield _finding(obj, use, has_none)


def _finding(obj: KubeObject, use: Use, has_none: bool) -> Finding:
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
            is_general=True,
        ),
    ),
)
