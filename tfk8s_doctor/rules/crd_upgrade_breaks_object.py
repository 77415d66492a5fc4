"""An upgrade of a CRD drops, retypes or newly requires a field, and an object no longer fits."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.schema_changes import broken_by_upgrade
from tfk8s_doctor.analysis.validation import validation_of
from tfk8s_doctor.inventory.crds.kinds import KindStatus
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.schema_mismatch import RULE as MISMATCH
from tfk8s_doctor.rules.shared.contents import finding_for
from tfk8s_doctor.rules.shared.refusals import refusal_finding
from tfk8s_doctor.rules.symptom import NOT_IN_SCHEMA, Symptom

ID = "crd-upgrade-breaks-object"
_NEXT_PLAN = "This plan still sees the old schema, and the next one fails"
_THIS_PLAN = "This plan fails once that root is applied"


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.manifests:
        for fault in broken_by_upgrade(inventory.kinds, obj):
            finding = finding_for(obj, fault, MISMATCH)
            status = inventory.kinds.status(obj)
            when = _THIS_PLAN if status and status.elsewhere else _NEXT_PLAN
            yield _blaming(obj, status, finding, when if finding.severity == "error" else "")
    for refused in validation_of(inventory).refused:
        if refused.is_from_upgrade:
            finding = refusal_finding(inventory, ID, refused)
            yield _blaming(refused.obj, inventory.kinds.status(refused.obj), finding, "")


def _blaming(obj: KubeObject, status: KindStatus | None, finding: Finding, when: str) -> Finding:
    assert status is not None and status.upgrade is not None
    installer, other = status.upgrade.installer, status.elsewhere
    source = f"{installer.instance.address}{f' in the root {other.root}' if other else ''}"
    cause = f"The object fits the CRD of {obj.gvk} until {source} upgrades that."
    label = Label(installer.installation.span or installer.instance.block.header, "the new CRD")
    doubts = [] if installer.installation.certain else [f"{source} may not have that CRD"]
    return replace(
        finding,
        rule=ID,
        message=" ".join(filter(None, [finding.message, cause, when and f"{when}."])),
        related=(*finding.related, label),
        advice="Make the object fit both schemas, and apply that before the upgrade.",
    ).doubted(*obj.resource.conditions, *doubts, *(other.doubts if other else ()))


RULE = Rule(
    id=ID,
    summary="An upgrade of a CRD drops, retypes or newly requires a field that is in use",
    check=check,
    needs="state",
    symptoms=(
        Symptom(
            "plan",
            "the last apply dropped that field from the CRD",
            NOT_IN_SCHEMA,
            if_so="Take the field out of the manifest.",
        ),
    ),
)
