"""A manifest's `wait` block asks for what its kind never has, or cannot be read."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.waits.requirements import is_custom
from tfk8s_doctor.analysis.waits.waiting import wait_block
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.waits.wait_blocks import wait_faults
from tfk8s_doctor.lang.values import Map
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.time_outs import UNMET_WAIT
from tfk8s_doctor.rules.symptom import Symptom

ID = "wait-never-met"


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.manifests:
        resource = obj.resource
        if not (obj.gvk and resource.pending and isinstance(block := wait_block(resource), Map)):
            continue
        schema = inventory.kinds.schema_at_apply(obj)
        for fault in wait_faults(block, obj.gvk, schema, not is_custom(obj.gvk)):
            span = fault.value.span
            if not (span and resource.block.span.contains(span)):
                span = resource.span_of("wait")
            yield Finding(
                rule=ID,
                severity="error",
                phase="apply",
                address=obj.address,
                message=f"{sentence(obj.title)} is waited for until it has {fault.problem}.",
                primary=Label(span, "is never met"),
                terraform_says=fault.says,
                advice=fault.advice,
                cause=f"{resource.node} {fault.problem}",
            ).doubted(*resource.conditions, *["its CRD may allow for that"] * (not fault.is_sure))


RULE = Rule(
    id=ID,
    summary="A manifest's wait block can never be met",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "the wait block asks for a condition or a field that the kind never has",
            *UNMET_WAIT,
            if_so="Compare it with the status that `kubectl get -o yaml` shows.",
        ),
        Symptom(
            "apply",
            "the wait block asks for the rollout of a kind that has none",
            "no status viewer has been implemented for",
            cure="Set rollout only for a Deployment, a StatefulSet or a DaemonSet.",
        ),
        Symptom(
            "apply",
            "the wait block holds a path or a pattern that the provider cannot read",
            "Error waiting for operation to complete ... invalid field path",
            "Error waiting for operation to complete ... invalid regular expression",
            cure="Write an index as [0], and each value as a regular expression.",
        ),
    ),
)
