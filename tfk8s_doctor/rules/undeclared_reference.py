"""A Kubernetes object uses a name that nothing declares."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.preparation import undeclared_names
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.symptom import Symptom

ID = "undeclared-reference"


def check(inventory: Inventory) -> Iterator[Finding]:
    for name, span in undeclared_names(inventory).items():
        yield Finding(
            rule=ID,
            severity="warning",
            phase="plan",
            address=name,
            message=f"{name} is not declared, so it was taken to be a value that we cannot see.",
            primary=Label(span, "used here"),
            terraform_says="Reference to undeclared input variable, local value or resource",
            advice="Declare it, or check the whole root if these files are a fragment.",
            cause=str(name),
        )


RULE = Rule(
    id=ID,
    summary="A reference to a variable, local, module or resource that is not declared",
    check=check,
    needs_all_files=True,
    symptoms=(
        Symptom(
            "plan",
            "nothing declares the name",
            "Reference to undeclared",
            if_so="Correct the name, or declare it.",
            is_general=True,
        ),
    ),
)
