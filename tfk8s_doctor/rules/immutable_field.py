"""An update changes a field that the server does not let change."""

import re
from collections.abc import Iterator

from tfk8s_doctor.analysis.holdings import CLAIM, VOLUME
from tfk8s_doctor.analysis.updates import refused_updates
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.objects import CRD, NAMESPACE
from tfk8s_doctor.kube.views.cluster import ExistingObject
from tfk8s_doctor.kube.views.impact import RefusedChange
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, String, walk
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.lifecycle import ignored_paths, switched_on
from tfk8s_doctor.plan.triggers import has_unseen_trigger
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.spans import changed_span, field_span
from tfk8s_doctor.rules.symptom import Symptom

ID = "immutable-field"
# In the kind or a field of a custom resource, these suggest that its operator deletes data with it.
_STATEFUL = lazy_pattern(
    r"storage|volume|persist|database|bucket|disk|backup|deletion", re.IGNORECASE
)


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj, changes in refused_updates(inventory).items():
        if seen := [change for change in changes if change.seen]:
            yield _finding(inventory, obj, [c for c in seen if not c.doubt] or seen)


def _finding(inventory: Inventory, obj: KubeObject, changes: list[RefusedChange]) -> Finding:
    first = changes[0]
    places = list(dict.fromkeys(_place(obj, change) for change in changes))
    field = Label(field_span(obj, first.path, dig(obj.config.body, *first.path)), "cannot change")
    template = obj.origin.template
    obstacle = _against_replacing(inventory, obj)
    advice = f"Replace it, as `tfk8s-doctor fix` does: -replace={obj.address}"
    if obj.is_rendered:
        advice += ", which uninstalls the release first"
    is_typed = obj.origin.source == "block" and not obj.applier.has_body
    # A typed resource leaves most such fields out of its update.
    is_sent = not is_typed or first.part in ("spec.selector", "spec.controller", "spec.resources")
    never_settles = " The provider plans an update, which fails or never settles." * (not is_sent)
    is_sure = is_sent or first.part.startswith("spec.volumeClaimTemplates")
    return Finding(
        rule=ID,
        severity="error" if is_sure else "warning",
        phase="apply",
        address=obj.address,
        message=f"The server does not let {listed(places)} of {obj.title} change.{never_settles}",
        primary=Label(changed_span(obj), "upgrades it") if obj.is_rendered or is_typed else field,
        related=(Label(template, obj.title),) if template else (),
        terraform_says=first.says if is_sent else "",
        advice=f"Undo that, or give the object a new name. {obstacle}"
        if obstacle
        else f"{advice}.",
        replace=not obstacle and obj.resource.exact,
        cause=f"{obj.resource.node} {obj.gvk} {first.part}",
    ).doubted(*obj.resource.conditions, *filter(None, [first.doubt]), *_doubts(inventory, obj))


def _place(obj: KubeObject, change: RefusedChange) -> str:
    return (
        change.part
        if obj.gvk and obj.gvk.kind == "Secret"
        else path_text(change.path) or "that part"
    )


def _doubts(inventory: Inventory, obj: KubeObject) -> Iterator[str]:
    resource = obj.resource
    if resource.action == "maybe-replace" or has_unseen_trigger(resource):
        yield "the same change may replace it"
    if obj.is_rendered and ignored_paths(resource.block):
        yield "ignore_changes may hold that back"
    expires = obj.before and dig(obj.before.body, "spec", "ttlSecondsAfterFinished") != NULL
    is_there = isinstance(inventory.owners(obj).in_cluster, ExistingObject)
    if expires and not is_there and obj.gvk and obj.gvk.kind == "Job":
        yield "ttlSecondsAfterFinished may have deleted the Job by then"


def _against_replacing(inventory: Inventory, obj: KubeObject) -> str | None:
    resource = obj.resource
    if resource.recorded is None:
        return "It is not in the state yet, so -replace cannot name it."
    if switched_on(resource.block, "prevent_destroy"):
        return "prevent_destroy rules out -replace."
    if inventory.plan.creates_first(resource.node):
        return "With create_before_destroy, -replace would find the name taken."
    if obj.applier.deletes(resource.argument) is not True:
        return "It is never deleted, so -replace would meet the same object."
    brought = inventory.brought_by(resource.address)
    if at_stake := next((one for one in brought if _holds_data(inventory, one)), None):
        return f"-replace would delete {at_stake.title}, and what it holds."
    if obj.is_rendered and inventory.releases.renderings.of_release(resource).unseen:
        return "-replace would delete objects of the release that we cannot see."
    return None


def _holds_data(inventory: Inventory, obj: KubeObject) -> bool:
    if obj.origin.kept or obj.origin.source == "create_namespace" or obj.gvk is None:
        return False
    if obj.gvk in (CLAIM, VOLUME, NAMESPACE, CRD):
        return True
    bodies = [config.body for config in (obj.config, obj.before) if config]
    status = inventory.kinds.status(obj)
    if status and status.custom:
        names = (str(step) for body in bodies for path, _ in walk(body) for step in path[-1:])
        return any(map(_STATEFUL.search, (obj.gvk.kind, *names)))
    policy = ("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
    return any(dig(body, *policy) not in (NULL, String("Retain")) for body in bodies)


RULE = Rule(
    id=ID,
    summary="An update changes a field that the server does not let change",
    check=check,
    needs="state",
    symptoms=(
        Symptom(
            "apply",
            "the change is to a field that cannot be updated",
            "is immutable",
            "cannot change roleRef",
            "updates to statefulset spec ... are forbidden",
            "may not change once set",
            "pod updates may not change fields",
            cure="Take the change back, or make the object anew with -replace, if it holds no"
            " data that you need.",
        ),
    ),
)
