"""An object has a new address, so Terraform destroys it and creates it again."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.kube.import_ids import can_import, import_id
from tfk8s_doctor.kube.objects import CRD, NAMESPACE
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.findings import Adoption, Finding, Label
from tfk8s_doctor.plan.meaning import flavour_of
from tfk8s_doctor.plan.objects import KubeObject
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import Rule, hedged, sentence

ID = "rename-destroys-object"
_COLLATERAL = {NAMESPACE: ", with all that is in it", CRD: ", with every object of its kind"}


def check(survey: Survey) -> Iterator[Finding]:
    plan = survey.plan
    current = {found.resource.address: found for found in plan.objects}
    for found in plan.objects:
        if found.resource.action not in ("create", "import", "replace"):
            continue
        for old in survey.recorded_elsewhere(found)[:1]:
            if plan.declares(old) is False and not plan.prior.forgets(old):
                yield hedged(_renamed(survey, found, old), found.resource.conditions)
            elif (
                old in current
                and current[old].resource.action == "replace"
                and survey.identity(current[old]) != survey.identity(found)
            ):
                yield hedged(_shifted(survey, found, old), found.resource.conditions)
    for old, new, span in plan.prior.moves:
        typed = flavour_of(old.resource_type) == flavour_of(new.resource_type) == "typed"
        retyped = span and old.resource_type != new.resource_type and new in current
        if span and retyped and not plan.world.has_applied(new):
            finding = Finding(
                ID,
                "error",
                "plan",
                str(new),
                f"The provider cannot move {old} to another resource type.",
                Label(span, "this move is refused"),
                terraform_says="Move Resource State Not Supported",
                advice="Delete it. `tfk8s-doctor fix` then writes removed and import blocks.",
                cause=str(span),
            )
            own = typed or current[new].flavour == "manifest"
            yield hedged(
                finding, (), [] if own else ["newer versions of this provider may allow it"]
            )


def _renamed(survey: Survey, found: KubeObject, old: Address) -> Finding:
    resource, ref = found.resource, survey.ref(found)
    same_type = old.resource_type == resource.type
    cure = "a moved block" if same_type else "a removed and an import block"
    identifier = import_id(resource.type, ref) if ref and can_import(resource.type, ref) else None
    collateral = _COLLATERAL.get(found.gvk, "") if found.gvk else ""
    return Finding(
        ID,
        "error",
        "apply",
        found.address,
        f"{sentence(found.title)} is in the state as {old}, which is gone from the files."
        f" Terraform destroys it{collateral}.",
        Label(resource.block.header, "the same object, at a new address"),
        terraform_says=f"{old} will be destroyed",
        advice=f"Keep it with {cure}, which `tfk8s-doctor fix` writes.",
        adoption=Adoption(identifier, from_address=str(old)) if resource.exact else None,
        cause=f"{old.node} {resource.node}",
    )


def _shifted(survey: Survey, found: KubeObject, old: Address) -> Finding:
    return replace(
        _renamed(survey, found, old),
        message=f"{sentence(found.title)} is in the state as {old}, which now stands for another"
        " object. Terraform destroys it.",
        terraform_says=f"{old} must be replaced",
        advice="Key the instances by name with for_each, and add a moved block for each.",
        adoption=None,
    )


RULE = Rule(ID, "A new address or resource type destroys an object that is in the state", check)
