"""An expression reads an output that the other root does not have."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.lang.outputs import MissingOutput
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import listed, sentence
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.failed_expressions import FailedExpression, failed_expressions
from tfk8s_doctor.rules.symptom import Symptom

ID = "output-missing"
_LIKENESS = 0.6


def check(inventory: Inventory) -> Iterator[Finding]:
    for failed in (*failed_expressions(inventory), *_outside_objects(inventory)):
        if not isinstance(error := failed.error, MissingOutput):
            continue
        outputs = error.outputs
        meant = near_name(error.name, set(outputs), _LIKENESS)
        choices = f"It has {listed(sorted(outputs), 6)}." if outputs else "It has no outputs."
        advice = f'Did you mean "{meant}"?' if meant else choices
        message = f"{sentence(error.message)}."
        if error.name in outputs.gone:
            message = f'This change removes the output "{error.name}" of the root {outputs.root}.'
            advice = f"Keep the output until no root reads it, or read another. {choices}"
        finding = Finding(
            rule=ID,
            severity="error",
            phase="plan",
            address=failed.address,
            message=f"{message} Once that root is applied, this one cannot be planned.",
            primary=Label(failed.span, "read here"),
            related=failed.related,
            terraform_says="Unsupported attribute",
            advice=advice,
            cause=f"{outputs.root} {error.name}",
        )
        yield finding.doubted(*failed.conditions)


def _outside_objects(inventory: Inventory) -> Iterator[FailedExpression]:
    """In a provider's settings, and in the files of a Terragrunt unit that has objects."""
    plan = inventory.plan
    for provider in inventory.providers.in_use:
        for error in plan.errors.behind(provider.settings) if provider.config.block else ():
            if error.span:
                yield FailedExpression(Address().child(provider.config.node), error, error.span, ())
    for error in plan.root.missing_outputs if inventory.declared else ():
        if error.span:
            yield FailedExpression(Address().child("dependency"), error, error.span, ())


RULE = Rule(
    id=ID,
    summary="A root reads an output that the other root lacks",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "the other root lacks an output that its remote state's reader uses",
            "Unsupported attribute",
            if_so="Read an output that it has, or apply that root first.",
            is_general=True,
        ),
    ),
)
