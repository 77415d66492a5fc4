"""In a teardown, nothing keeps a provider's way into its cluster until its objects are gone."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.teardown import teardown_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.teardown import too_early
from tfk8s_doctor.rules.symptom import Symptom

ID = "credentials-destroyed-first"
_FOR_ALL = "Add this to each of the provider's objects, or to their module's call, and apply it:"


def check(inventory: Inventory) -> Iterator[Finding]:
    for hazard in teardown_of(inventory).hazards("credentials"):
        provider = hazard.obj.provider.label
        harm = "The provider may then be unable to delete it."
        finding = too_early(ID, inventory, hazard, hazard.what, harm)
        cause = f"{provider} {hazard.needed.node} {hazard.is_forced}"
        advice = _FOR_ALL if finding.replacement else finding.advice
        yield replace(finding, cause=cause, advice=advice).doubted(*hazard.doubts)


RULE = Rule(
    id=ID,
    summary="A teardown may remove a provider's credentials before its objects",
    check=check,
    runs=("destroy",),
    symptoms=(
        Symptom(
            "apply",
            "a teardown has removed the provider's access before its objects",
            "is forbidden ... cannot delete resource",
            if_so="Apply what grants it again, with -target, and destroy the objects before it.",
            is_general=True,
        ),
    ),
)
