"""Terraform is about to create an object that the cluster already has."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.objects import CRD
from tfk8s_doctor.kube.views.cluster import CannotTell, ExistingObject, TakenAsPresent
from tfk8s_doctor.model.findings import Adoption, Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared import chart_clashes
from tfk8s_doctor.rules.shared.spans import name_span
from tfk8s_doctor.rules.symptom import ALREADY_EXISTS, NOT_THE_RELEASES, Symptom

ID = "object-exists"


def check(inventory: Inventory) -> Iterator[Finding]:
    yield from chart_clashes.existing(ID, inventory)
    for obj in inventory.declared:
        resource = obj.resource
        ref = inventory.ref(obj) if resource.is_new or inventory.makes_another(obj) else None
        existing = ref and obj.provider.view.object(ref)
        held = inventory.owners(obj).recorded_elsewhere if ref else []
        if any(other.item.is_deleted or not other.item.removal for other in held):
            continue  # a move, or a second declaration: those rules say more
        if any(not other.doubts for other in held) and isinstance(existing, CannotTell):
            existing = ExistingObject()  # the other root only forgets it
        if ref and resource.is_new and isinstance(existing, CannotTell):
            yield from _left_by_deleted_root(inventory, obj)
        if ref is None or not isinstance(existing, ExistingObject):
            continue
        if isinstance(existing, TakenAsPresent):
            continue
        if any(
            not inventory.plan.prior.forgets(other.address)
            for other in inventory.at_other_addresses(obj)
        ):
            continue  # a rename, or a second declaration: those rules say more
        if obj.applier.adopts(resource.argument, obj.origin):
            continue
        if obj.applier.may_reuse(existing, resource.argument):
            continue
        owner = f" It belongs to {existing.owner}." if existing.owner else ""
        finding = Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=obj.address,
            message=f"{sentence(obj.title)} already exists, and the state does not hold it.{owner}",
            primary=Label(name_span(obj), "would be created"),
            terraform_says=obj.applier.already_exists,
            advice="Import it (`tfk8s-doctor fix` writes the block), or choose another name.",
            adoption=Adoption(
                obj.applier.import_id(ref) if resource.exact else None, existing.owner
            ),
            cause=f"{resource.node} {existing.owner}",
        )
        yield _qualified(inventory, obj, finding, existing)


def _left_by_deleted_root(inventory: Inventory, obj: KubeObject) -> Iterator[Finding]:
    root = inventory.owners(obj).deleted_root
    if root is None or obj.takes_over or inventory.at_other_addresses(obj):
        return
    if not obj.applier.adopts(obj.resource.argument, obj.origin):
        yield Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=obj.address,
            message=f"{sentence(obj.title)} already exists: the root {root} made it, and deleting"
            " that root's files destroys nothing.",
            primary=Label(name_span(obj), "would be created"),
            terraform_says=obj.applier.already_exists,
            advice="Import it, or move it from the old state to this root's, before the apply.",
            cause=f"{obj.resource.node} {root}",
        ).doubted(*obj.resource.conditions, "that root may have been destroyed, or its state moved")


def _qualified(
    inventory: Inventory, obj: KubeObject, finding: Finding, existing: ExistingObject
) -> Finding:
    resource = obj.resource
    if inventory.plan.world.state_unseen:
        message = (
            f"{sentence(obj.title)} already exists. We have not seen the state: if that lacks"
            " it, as on a first apply or a rebuild, the apply fails."
        )
        return replace(finding, severity="warning", message=message, adoption=None)
    if obj.takes_over:
        message = f"{finding.message} {resource.type} silently takes it over."
        advice = "If it is not yours to change and to destroy, choose another name."
        finding = replace(finding, message=message, advice=advice, adoption=None)
        if obj.gvk == CRD and existing.owner is None:  # that is how a CRD is upgraded
            advice = "Set apply_only = true, or a destroy deletes it and every object of its kind."
            return replace(finding, severity="note", advice=advice)
        return replace(finding, severity="warning")
    if existing.owner == "Kubernetes itself":
        advice = "Delete the block, and use the name alone. Once imported, a destroy deletes it."
        return replace(finding, advice=advice, adoption=None).doubted(*resource.conditions)
    if not resource.is_new:  # the address is taken, so an import block would do nothing
        advice = "Choose another name, or give the block a new name too and import the object."
        finding = replace(finding, advice=advice, adoption=None)
    if finding.adoption and (obstacle := obj.applier.import_obstacle(resource)):
        advice = f"Choose another name, or import it. {obstacle.problem} {obstacle.advice}"
        finding = replace(finding, advice=advice, adoption=None)
    if existing.terminating:
        finding = replace(finding, advice="Wait until it is gone.", adoption=None)
        return finding.doubted(*resource.conditions, "it is being deleted")
    return finding.doubted(*resource.conditions)


RULE = Rule(
    id=ID,
    summary="An object to be created is already in the cluster",
    check=check,
    needs="cluster",
    symptoms=(
        Symptom(
            "apply",
            "the object is in the cluster, and not in the state",
            *ALREADY_EXISTS,
            fact="object-exists",
            cure="Import it, or choose another name.",
        ),
        Symptom(
            "apply",
            "the cluster has an object that the chart renders",
            *NOT_THE_RELEASES,
            fact="object-exists",
            cure="Switch it off in the chart's values, or set take_ownership = true if it is"
            " yours to change and to destroy.",
        ),
    ),
)
