"""Terraform is about to create an object that the cluster already has."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.kube.cluster import ExistingObject, TakenAsPresent
from tfk8s_doctor.kube.import_ids import can_import, import_id
from tfk8s_doctor.kube.releases import ExistingRelease
from tfk8s_doctor.model.findings import Adoption, Finding, Label
from tfk8s_doctor.plan.objects import KubeObject
from tfk8s_doctor.plan.releases import switch
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import Rule, hedged, sentence
from tfk8s_doctor.rules.shared.spans import name_span

ID = "object-exists"


def refusal(found: KubeObject) -> str:
    """What Terraform prints when the object is there."""
    return {
        "manifest": "Cannot create resource that already exists",
        "helm": "cannot re-use a name that is still in use",
        "typed": "already exists",
        "kubectl": "",
    }[found.flavour]


def check(survey: Survey) -> Iterator[Finding]:
    for found in survey.plan.objects:
        resource = found.resource
        ref = survey.ref(found) if resource.is_new or survey.makes_another(found) else None
        existing = ref and found.provider.view.object(ref)
        if ref is None or not isinstance(existing, ExistingObject):
            continue
        if isinstance(existing, TakenAsPresent):
            continue
        if any(not survey.plan.prior.forgets(other) for other in survey.recorded_elsewhere(found)):
            continue  # a rename, or a second declaration: those rules say more
        is_over = isinstance(existing, ExistingRelease) and existing.replaceable
        if is_over and switch(resource.argument("replace")) is not False:
            continue
        owner = f" It belongs to {existing.owner}." if existing.owner else ""
        importable = resource.exact and can_import(resource.type, ref)
        finding = Finding(
            ID,
            "error",
            "apply",
            found.address,
            f"{sentence(found.title)} already exists, and the state does not hold it.{owner}",
            Label(name_span(found), "would be created"),
            terraform_says=refusal(found),
            advice="Import it (`tfk8s-doctor fix` writes the block), or choose another name.",
            adoption=Adoption(
                import_id(resource.type, ref) if importable else None, existing.owner
            ),
            cause=f"{resource.node} {existing.owner}",
        )
        yield _qualified(survey, found, finding, existing)


def _qualified(
    survey: Survey, found: KubeObject, finding: Finding, existing: ExistingObject
) -> Finding:
    resource = found.resource
    if survey.plan.world.state_unseen:
        message = (
            f"{sentence(found.title)} already exists. We have not seen the state: if that lacks"
            " it, as on a first apply or a rebuild, the apply fails."
        )
        return replace(finding, severity="warning", message=message, adoption=None)
    if found.flavour == "kubectl" or switch(resource.argument("upgrade_install")) is not False:
        message = f"{finding.message} {resource.type} takes it over without a word."
        advice = "If it is not yours to change and to destroy, choose another name."
        return replace(finding, severity="warning", message=message, advice=advice, adoption=None)
    if existing.owner == "Kubernetes itself":
        advice = "Delete the block, and use the name alone. Once imported, a destroy deletes it."
        finding = replace(finding, advice=advice)
    if not resource.is_new:  # the address is taken, so an import block would do nothing
        advice = "Choose another name, or give the block a new name too and import the object."
        finding = replace(finding, advice=advice, adoption=None)
    if existing.terminating:
        finding = replace(finding, advice="Wait until it is gone.", adoption=None)
        return hedged(finding, resource.conditions, ["it is being deleted"])
    return hedged(finding, resource.conditions)


RULE = Rule(ID, "An object to be created is already in the cluster", check)
