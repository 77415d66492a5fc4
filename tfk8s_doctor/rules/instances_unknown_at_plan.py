"""Terraform cannot list the instances of a Kubernetes resource, or of a module that holds some."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.graph import CALL
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.unknowns import caused_by, unknown_origins
from tfk8s_doctor.rules.symptom import Symptom

ID = "instances-unknown-at-plan"


def check(inventory: Inventory) -> Iterator[Finding]:
    for scope, address, _, expansion in inventory.repeated:
        argument, value = expansion.argument, expansion.value
        if expansion.fault != "unknown" or argument is None or value is None:
            continue
        advice = (
            f"To fix it permanently, decide {argument.name} from values that are set, not computed."
        )
        if argument.name == "for_each":
            advice = (
                "To fix it permanently, use a map with fixed keys: only its values may be unknown."
            )
        finding = Finding(
            rule=ID,
            severity="error",
            phase="plan",
            address=address,
            message=f"Terraform cannot work out {argument.name} while it plans",
            primary=Label(argument.span, "must be known to plan"),
            terraform_says=f"Invalid {argument.name} argument",
            advice=advice,
            prerequisite="instances",
        )
        node = f"{address.node}.{CALL}" if address.is_module else address.node
        yield caused_by(
            finding, unknown_origins(value), inventory.plan.graph, node, scope.conditions
        )


RULE = Rule(
    id=ID,
    summary="count or for_each depends on a value that is unknown until apply",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "the instances depend on a value that is unknown until apply",
            "Invalid count argument ... until apply",
            "Invalid for_each argument ... until apply",
            cure="Apply first what the value comes from, with -target.",
        ),
    ),
)
