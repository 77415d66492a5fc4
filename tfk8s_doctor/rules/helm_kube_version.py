"""A chart's `kubeVersion` leaves out the cluster's version."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.kube_versions import unmet_versions
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import releases_to_apply
from tfk8s_doctor.rules.symptom import Symptom

ID = "helm-kube-version"


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in releases_to_apply(inventory):
        if (unmet := unmet_versions(inventory).get(obj.resource)) is None:
            continue
        first, last = unmet.releases[0], unmet.releases[-1]
        runs = f"the cluster runs {first}" if unmet.certain else f"none of {last} to {first} fits"
        advice = "Use a version of the chart that supports this cluster."
        if unmet.suffixed:
            runs = f"the provider's Helm takes the cluster's {unmet.suffixed} for a pre-release"
            advice = 'End each version in its kubeVersion with -0, as in ">=1.25.0-0".'
        finding = Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=obj.address,
            message=f"The chart needs Kubernetes {unmet.constraint}, and {runs}.",
            primary=Label(obj.resource.span_of("chart"), f"has kubeVersion: {unmet.constraint}"),
            terraform_says=f"chart requires kubeVersion: {unmet.constraint} which is incompatible",
            advice=advice,
            cause=f"{obj.resource.node} {unmet.constraint}",
        )
        doubts = [] if unmet.certain else ["the cluster may run another release"]
        yield finding.doubted(*obj.resource.conditions, *doubts)


RULE = Rule(
    id=ID,
    summary="A chart's kubeVersion leaves out the cluster's version",
    check=check,
    needs="cluster",
    symptoms=(
        Symptom(
            "apply",
            "the chart does not support the cluster's version",
            "chart requires kubeVersion",
            cure="Use a version of the chart that supports this cluster. If the cluster's version"
            ' has a suffix, kubeVersion must allow that, as ">=1.25.0-0" does.',
        ),
    ),
)
