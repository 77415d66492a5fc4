"""Helm cannot render a chart with the release's values."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.releases.values import SET_ARGUMENTS
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.empty_defaults import empty_defaults
from tfk8s_doctor.rules.helm_set_syntax import explains_refusal
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import releases_to_apply
from tfk8s_doctor.rules.symptom import Symptom

ID = "helm-render-fails"
_WORDS = {
    "stopped": ("A template of the chart stops", "Set the value that the template asks for."),
    "schema": (
        "The values do not fit the chart's values.schema.json",
        'Correct the values. `set` makes a number of "3" and a bool of "true", unless its type'
        ' is "string".',
    ),
    "yaml": (
        "A template of the chart writes YAML that is no Kubernetes object",
        "Correct the template, or the values that it writes.",
    ),
    "template": (
        "A template of the chart fails",
        "Correct the template, or set the value that it reads.",
    ),
}


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in releases_to_apply(inventory):
        resource = obj.resource
        rendering = inventory.releases.renderings.of_release(resource)
        if (refusal := rendering.refusal) is None:
            continue
        if explains_refusal(inventory, obj):
            continue
        what, advice = _WORDS[refusal.kind]
        detail = f": {refusal.reason.rstrip('.')}" if refusal.reason else ""
        finding = Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=obj.address,
            message=f"{what}{detail}.",
            primary=Label(resource.span_of("chart"), "is rendered during the apply"),
            related=(Label(refusal.span, "refuses the values"),) if refusal.span else (),
            terraform_says=refusal.words,
            advice=advice,
            cause=f"{resource.node} {refusal.words}",
        )
        reads_values = refusal.kind in ("schema", "stopped")
        blanks = empty_defaults(resource, "values", *SET_ARGUMENTS) if reads_values else []
        yield finding.doubted(*resource.conditions, *filter(None, [rendering.doubt]), *blanks)


RULE = Rule(
    id=ID,
    summary="A chart's template or schema refuses the release's values",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "the chart refuses the values",
            "execution error at (",
            "values don't meet the specifications",
            cure="Correct the values. `helm template` shows the same error, with no cluster.",
        ),
        Symptom(
            "apply",
            "the chart renders nothing valid from the values",
            "YAML parse error on",
            'template: ... executing "..." at <',
            "parse error at (",
            if_so="Run `helm template` with the same values, and correct them.",
        ),
    ),
)
