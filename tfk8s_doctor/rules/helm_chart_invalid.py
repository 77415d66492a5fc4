"""One of a local chart's own files does not parse."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.release_files import release_files
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import releases, runs_provider_3
from tfk8s_doctor.rules.symptom import Symptom

ID = "helm-chart-invalid"
_ADVICE = "Correct that file of the chart. `helm lint` shows the same error, with no cluster."
_BAD_SCHEMA = "values don't meet the specifications of the schema(s)"


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in releases(inventory):
        resource, files = obj.resource, release_files(inventory)[obj.resource]
        if files.broken is None or files.location is None:
            continue
        name, reason, span = files.broken
        if files.location.repository and not inventory.plan.root.is_root:
            continue  # Helm looks in the folder of the root that calls this module
        is_schema = name.endswith(".json")
        at_plan = not is_schema and runs_provider_3(obj) is not False
        if at_plan or resource.pending:
            yield Finding(
                rule=ID,
                severity="error",
                phase="plan" if at_plan else "apply",
                address=obj.address,
                message=f"Helm cannot read the chart's {name}: {reason}.",
                primary=Label(resource.span_of("chart"), "names the chart"),
                related=(Label(span, "the fault is here"),),
                terraform_says=_BAD_SCHEMA if is_schema else f"cannot load {name}",
                advice=_ADVICE,
                cause=str(span),
            ).doubted(*resource.conditions)


RULE = Rule(
    id=ID,
    summary="A chart's Chart.yaml, values.yaml or values.schema.json does not parse",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "a file of the chart is not valid YAML",
            "cannot load values.yaml",
            "cannot load Chart.yaml",
            overrules=True,
            cure=_ADVICE,
        ),
        Symptom(
            "apply",
            "the chart's values.schema.json is not valid JSON",
            f"{_BAD_SCHEMA} ... : invalid character '",
            f"{_BAD_SCHEMA} ... : unexpected EOF",
            overrules=True,
            cure=_ADVICE,
        ),
    ),
)
