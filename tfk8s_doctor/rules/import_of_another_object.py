"""An `import` block names one object, and its resource describes another."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.objects import ObjectRef
from tfk8s_doctor.kube.views.cluster import Absent
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.lifecycle import ignored_paths
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.spans import name_span
from tfk8s_doctor.rules.symptom import Symptom

ID = "import-of-another-object"
_MAY_HOLD_NAME = {"manifest", "metadata", "name", "namespace", "yaml_body", "override_namespace"}


def check(inventory: Inventory) -> Iterator[Finding]:
    plan = inventory.plan
    for obj in inventory.declared if plan.imports else ():
        named, own = inventory.imported_ref(obj), inventory.ref(obj)
        block = plan.imports.of(obj.address)
        if not (block and named and own) or not _differ(inventory, obj, named, own):
            continue
        if isinstance(obj.provider.view.object(named), Absent):
            continue  # the plan stops first, and import-target-missing says so
        doubts = ["the state may hold the address already"] if plan.world.state_unseen else []
        finding = Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=obj.address,
            message=f"The import block names {named}, but the resource is {own}. Terraform takes"
            " the first one over, and destroys it to create the second.",
            primary=Label(block.span, "names another object"),
            related=(Label(name_span(obj), "the resource's own name"),),
            terraform_says=f"{obj.address} must be replaced",
            advice="Every environment reads this block. Build its ID from the values that name the"
            " resource, or delete it and the removed block beside it, and run fix again.",
            cause=str(block.span),
        )
        if obj.applier.plans_with_cluster:  # it sees no change of name in what it imports
            message = (
                f"The import block names {named}, but the resource is {own}. Terraform plans an"
                " update of the first, and then writes the second instead."
            )
            finding = replace(finding, severity="warning", message=message, terraform_says="")
        yield finding.doubted(*obj.resource.conditions, *doubts)


def _differ(inventory: Inventory, obj: KubeObject, named: ObjectRef, own: ObjectRef) -> bool:
    for path in ignored_paths(obj.resource.block):
        if all(step in _MAY_HOLD_NAME or isinstance(step, int) for step in path):
            return False
    is_elsewhere = inventory.kinds.namespaced(obj) and named.namespace != own.namespace
    return named.name != own.name or bool(is_elsewhere)


RULE = Rule(
    id=ID,
    summary="An import block names another object than its resource describes",
    check=check,
    symptoms=(
        Symptom(
            None,
            "the import block's ID is that of another object, or of another environment",
            '"Warning: this will destroy the imported resource"',
        ),
    ),
)
