"""In a teardown, nothing keeps a CRD until its instances are gone."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.teardown import surely_fails, teardown_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.teardown import too_early
from tfk8s_doctor.rules.symptom import Symptom

ID = "crd-destroyed-first"
HELM_SAYS = "failed to delete release"


def check(inventory: Inventory) -> Iterator[Finding]:
    for hazard in teardown_of(inventory).hazards("crd"):
        by_helm = hazard.obj.is_rendered
        harm = (
            "Helm cannot uninstall a release that holds an object of an unknown kind."
            if by_helm
            else "The server then deletes the object itself, and the CRD waits for any finalizer."
        )
        yield replace(
            too_early(ID, inventory, hazard, "holds its CRD", harm),
            severity="error" if surely_fails(hazard) else "warning",
            terraform_says=HELM_SAYS if by_helm else "",
        ).doubted(*hazard.doubts)


RULE = Rule(
    id=ID,
    summary="A teardown may remove a CRD before its instances",
    check=check,
    runs=("destroy",),
    symptoms=(
        Symptom(
            "apply",
            "a teardown has removed the CRD of one of the release's objects",
            HELM_SAYS,
            if_so="Apply the CRD again, with -target, and destroy the release before it.",
            is_general=True,
        ),
    ),
)
