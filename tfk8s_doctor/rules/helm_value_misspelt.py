"""A release sets a value that no template reads, beside one of a like name that is read."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.chart_values import misspelt_values
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.symptom import Symptom

ID = "helm-value-misspelt"


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj, (keys, meant, value) in misspelt_values(inventory):
        resource, written, right = obj.resource, path_text(keys), path_text((*keys[:-1], meant))
        given = [name for name in resource.argument_names if name.startswith(("values", "set"))]
        here = resource.span_of(given[0] if len(given) == 1 else "chart")
        is_in_block = value.span and resource.block.span.contains(value.span)
        yield Finding(
            rule=ID,
            severity="warning",
            phase="apply",
            address=obj.address,
            message=f"No template of the chart reads {written}, so it has no effect. The nearest"
            f" that one reads is {right}.",
            primary=Label(value.span if value.span and is_in_block else here, f"gets {written}"),
            related=(Label(value.span, written),) if value.span and not is_in_block else (),
            advice=f"If you meant that, rename it to {meant}.",
            cause=f"{resource.node} {written}",
        ).doubted(*resource.conditions)


RULE = Rule(
    id=ID,
    summary="A release sets a value that its chart never reads, beside one of a like name",
    check=check,
    symptoms=(Symptom(None, "a value's name is misspelt", "a release's value has no effect"),),
)
