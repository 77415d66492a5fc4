"""An `import` block names an object that is not there."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.kube.cluster import Absent
from tfk8s_doctor.kube.import_ids import import_id, parse_import_id
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import Rule, hedged

ID = "import-target-missing"


def check(survey: Survey) -> Iterator[Finding]:
    for found in survey.plan.objects:
        resource = found.resource
        block = survey.plan.imports.of(resource.address) if resource.action == "import" else None
        if block is None or not isinstance(block.id, String):
            continue
        named, own = survey.imported_ref(found), survey.ref(found)
        finding = Finding(
            ID,
            "error",
            "plan",
            found.address,
            f"The import block names {named}, which is not in the cluster.",
            Label(block.span, "names nothing"),
            (Label(resource.block.header, "would be imported"),),
            "Cannot import non-existent remote object",
            "Correct the ID, or delete the block so that Terraform creates the object.",
            f"id = {quote(import_id(resource.type, own))}" if own and own != named else None,
            cause=str(block.span),
            first_apply_only=True,
        )
        if parse_import_id(resource.type, block.id.text) is None:
            message = f"The ID of this import block is not one that {resource.type} can read."
            finding = replace(finding, message=message, terraform_says="", advice="Correct the ID.")
            yield hedged(finding, resource.conditions)
        elif named and isinstance(found.provider.view.object(named), Absent):
            yield hedged(finding, resource.conditions)


RULE = Rule(ID, "An import block names an object that is not in the cluster", check)
