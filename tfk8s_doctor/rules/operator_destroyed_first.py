"""In a teardown, nothing keeps a custom resource's operator until it has run the finalizer."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.teardown import Hazard, finalizers_of, teardown_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.teardown import too_early
from tfk8s_doctor.rules.shared.time_outs import DEADLINE, is_of_waiting
from tfk8s_doctor.rules.symptom import Symptom

ID = "operator-destroyed-first"
TIMED_OUT = "Timed out when waiting for resource"


def check(inventory: Inventory) -> Iterator[Finding]:
    for hazard in teardown_of(inventory).hazards("operator"):
        named = listed(finalizers_of(hazard.obj))
        finalizer = f"its finalizer {named}" if named else "any finalizer that it has been given"
        harm = f"Nobody then runs {finalizer}, so the deletion never ends."
        if hazard.is_unawaited:
            yield _unawaited(hazard, finalizer)
            continue
        finding = too_early(ID, inventory, hazard, "runs its operator", harm)
        says = f"{TIMED_OUT} to be deleted" if hazard.obj.applier.plans_with_cluster else ""
        yield replace(finding, terraform_says=says).doubted(*hazard.doubts)


def _unawaited(hazard: Hazard, finalizer: str) -> Finding:
    obj, resource = hazard.obj, hazard.obj.resource
    return Finding(
        rule=ID,
        severity="warning",
        phase="apply",
        address=obj.address,
        message=f"{obj.address} does not wait until {obj.title} is gone, so"
        f" {hazard.needed.address} may be destroyed before its operator has run {finalizer}.",
        primary=Label(resource.block.header, "does not wait for its deletion"),
        related=(Label(hazard.needed.block.header, "runs its operator"),),
        terraform_says=DEADLINE[0],
        advice=f"Add this to {resource.node}, and apply it:",
        replacement="wait = true",
        cause=f"{resource.node} wait",
    ).doubted(*resource.conditions)


RULE = Rule(
    id=ID,
    summary="A teardown may remove an operator before its custom resources",
    check=check,
    runs=("destroy",),
    symptoms=(
        Symptom(
            "apply",
            "a teardown has removed the operator that would run a finalizer",
            f"{TIMED_OUT} ... to be deleted",
            if_so="Apply the operator again, with -target, and destroy the object before it.",
            is_general=True,
        ),
        Symptom(
            "apply",
            "in a teardown, a namespace holds an object whose operator has gone",
            DEADLINE[0],
            if_so="Apply the operator again, and give the object's resource wait = true.",
            is_general=True,
            only_if=is_of_waiting,
        ),
    ),
)
