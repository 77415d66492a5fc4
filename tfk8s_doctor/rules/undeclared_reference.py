"""A Kubernetes object leans on a name that nothing declares."""

from collections.abc import Iterator

from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import Rule

ID = "undeclared-reference"


def check(survey: Survey) -> Iterator[Finding]:
    for name, span in list(survey.plan.errors.undeclared_names.items()):
        yield Finding(
            ID,
            "warning",
            "plan",
            name,
            f"{name} is not declared, so it was taken to be a value that we cannot see.",
            Label(span, "used here"),
            terraform_says="Reference to undeclared input variable, local value or resource",
            advice="Declare it, or check the whole root if these files are a fragment.",
            cause=name,
        )


RULE = Rule(ID, "A reference to a variable, local, module or resource that is not declared", check)
