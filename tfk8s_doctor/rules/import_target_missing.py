"""An `import` block names an object that is not there."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.views.cluster import Absent
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.symptom import Symptom

ID = "import-target-missing"


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.declared:
        resource = obj.resource
        block = inventory.plan.imports.of(resource.address) if resource.action == "import" else None
        if block is None:
            continue
        by_id = isinstance(block.id, String)
        named, own = inventory.imported_ref(obj), inventory.ref(obj)
        right = obj.applier.import_id(own) if by_id and own and own != named else None
        finding = Finding(
            rule=ID,
            severity="error",
            phase="plan",
            address=obj.address,
            message=f"The import block names {named}, which is not in the cluster.",
            primary=Label(block.span, "names nothing"),
            related=(Label(resource.block.header, "would be imported"),),
            terraform_says="Cannot import non-existent remote object",
            advice=f"Correct the {'ID' if by_id else 'identity'}, or delete the block so that"
            " Terraform creates the object.",
            replacement=f"id = {quote(right)}" if right else None,
            cause=str(block.span),
            first_apply_only=True,
        )
        if isinstance(block.id, String) and obj.applier.parse_import_id(block.id.text) is None:
            message = f"The ID of this import block is not one that {resource.type} can read."
            finding = replace(finding, message=message, terraform_says="", advice="Correct the ID.")
            yield finding.doubted(*resource.conditions)
        elif named and isinstance(obj.provider.view.object(named), Absent):
            yield finding.doubted(*resource.conditions)


RULE = Rule(
    id=ID,
    summary="An import block names an object that is not in the cluster",
    check=check,
    needs="cluster",
    symptoms=(
        Symptom(
            "plan",
            "the object to import is not there",
            "Cannot import non-existent remote object",
            "Failed to get resource ... from API ... not found",
            fact="object-absent",
            if_so="Correct the ID, or delete the import block.",
        ),
    ),
)
