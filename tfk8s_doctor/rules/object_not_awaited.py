"""A data source or a patch needs an object that the same run creates, and does not wait for it."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.inventory.objects.targets import Target
from tfk8s_doctor.kube.views.cluster import ExistingObject
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.block_edits import with_dependency
from tfk8s_doctor.rules.shared.targets import Absence, absences
from tfk8s_doctor.rules.symptom import NOTHING_READ, Symptom

ID = "object-not-awaited"


def check(inventory: Inventory) -> Iterator[Finding]:
    graph = inventory.plan.graph
    for target, absence, creators in absences(inventory):
        instance = target.instance
        if not creators or not all(obj.resource.is_new for obj in creators):
            continue
        if isinstance(target.answer, ExistingObject):
            continue
        at_plan = not target.is_patched and instance.pending is False
        if not at_plan and any(graph.needs(instance.node, obj.resource.node) for obj in creators):
            continue
        creator = creators[0]
        doubts = [] if at_plan else ["it depends on which is applied first"]
        if not creator.origin.certain or _may_exist(creator):
            doubts.append("the object may be there already")
        finding = _finding(inventory, target, absence, creator, at_plan)
        yield finding.doubted(*instance.conditions, *creator.resource.conditions, *doubts)


def _may_exist(creator: KubeObject) -> bool:
    """Whether it would accept an object that is there, which then is no failure."""
    if not creator.is_rendered:
        return creator.takes_over
    adopts = creator.applier.adopts(creator.resource.argument, creator.origin) is not False
    return adopts or creator.origin.is_outside_release


def _finding(
    inventory: Inventory, target: Target, absence: Absence, creator: KubeObject, at_plan: bool
) -> Finding:
    instance, maker = target.instance, creator.resource
    verb = "patches" if target.is_patched else "reads"
    when = "while Terraform plans, before" if at_plan else "without waiting until"
    name = maker.address.steps[-1].name
    is_loop = instance.node in inventory.plan.graph.upstream(maker.node)
    advice = f"Add depends_on for {maker.node} to it, or to the module call that holds it."
    if is_loop:
        advice = f"It cannot wait, since {maker.node} needs it. Allow for the absence with try()."
    can_wait = maker.scope is instance.scope and not is_loop
    return Finding(
        rule=ID,
        severity="error",
        phase="plan" if at_plan else "apply",
        address=instance.address,
        message=f"{instance.address} {verb} {target.title} {when} {maker.address} has created it.",
        primary=Label(instance.block.header, f"{verb} {target.title}"),
        related=(Label(maker.block.header, "creates it"), *absence.use),
        terraform_says=absence.terraform_says,
        advice="Make it wait:" if can_wait else advice,
        replacement=f"depends_on = [{name}]" if can_wait else None,
        edits=with_dependency(instance.block, name) if can_wait else (),
        apply_first=() if is_loop else (maker.target,),
        cause=f"{instance.node} {maker.node}",
        first_apply_only=True,
    )


RULE = Rule(
    id=ID,
    summary="A data source or a patch does not wait for the object that the same run creates",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "a data source reads what the same run creates",
            *NOTHING_READ,
            if_so="Give it depends_on for what creates the object.",
            is_general=True,
        ),
        Symptom(
            "apply",
            "a patch or a data source does not wait for its object",
            'The ... "..." does not exist',
            'persistentvolumes "..." not found',
            if_so="Give it depends_on for what creates the object.",
            is_general=True,
        ),
    ),
)
