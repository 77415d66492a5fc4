"""In a teardown, something holds an object's deletion up for good."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.teardown import Role, teardown_of
from tfk8s_doctor.analysis.waits.requirements import requirements_of
from tfk8s_doctor.analysis.waits.waiting import TIMED_OUT, awaits_deletion, runs_pods
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.objects import NAMESPACE
from tfk8s_doctor.kube.waits.references import CLAIM
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared import time_outs
from tfk8s_doctor.rules.shared.teardown import too_early
from tfk8s_doctor.rules.symptom import Symptom

ID = "deletion-blocked"
_UNINSTALL = "Error uninstalling release"
_HARMS: dict[Role, tuple[str, str]] = {
    "hook": ("The hook then never ends.", _UNINSTALL),
    "webhook": ("The webhook then refuses the deletion.", time_outs.WEBHOOK_FAILED),
    "nodes": ("With no node, no controller is left to finish its deletion.", TIMED_OUT),
}


def check(inventory: Inventory) -> Iterator[Finding]:
    teardown = teardown_of(inventory)
    for role, (harm, says) in _HARMS.items():
        for hazard in teardown.hazards(role):
            finding = too_early(ID, inventory, hazard, hazard.what, harm)
            is_sure = hazard.is_forced and role != "nodes"
            finding = replace(finding, severity="error" if is_sure else "warning")
            yield replace(finding, terraform_says=says).doubted(*hazard.doubts)
    for obj in inventory.objects:
        if obj.gvk in (CLAIM, NAMESPACE) and teardown.deletes_object(obj) and awaits_deletion(obj):
            yield from (_for_claim if obj.gvk == CLAIM else _for_namespace)(inventory, obj)


def _for_claim(inventory: Inventory, claim: KubeObject) -> Iterator[Finding]:
    graph, teardown = inventory.plan.graph, teardown_of(inventory)
    for user in requirements_of(inventory).users.get(claim, ()):
        # A pod that has ended no longer protects its claims.
        if user.gvk is None or user.gvk.group == "batch" or not runs_pods(user):
            continue
        if graph.needs(claim.resource.node, user.resource.node) and teardown.takes(user.resource):
            what, harm = "mounts it", "A claim is not deleted while a pod uses it."
            links = graph.path(claim.resource.node, user.resource.node)
            span = next((edge.span for _, _, edge in links if edge.span), None)
            yield Finding(
                rule=ID,
                severity="error",
                phase="apply",
                address=claim.address,
                message=f"{sentence(claim.title)} is destroyed before {user.address}, which {what},"
                f" since a teardown runs backwards. {harm}",
                primary=Label(span or claim.resource.block.header, "makes it go first"),
                related=(Label(user.resource.block.header, what),),
                terraform_says=time_outs.NOT_DELETED.replace(" ...", ""),
                advice="Take that dependency away, and apply that.",
                cause=claim.resource.node,
            ).doubted(*claim.resource.conditions, *user.resource.conditions)
            return


def _for_namespace(inventory: Inventory, namespace: KubeObject) -> Iterator[Finding]:
    for dead in namespace.provider.view.impact.health.api_services[:1]:
        doubts = [] if dead.is_gone else ["its pods may be back by then"]
        own = [obj for obj in inventory.objects if obj.gvk and obj.gvk.kind == "APIService"]
        own += requirements_of(inventory).unseen_releases
        doubts += [f"{obj.address} may take it away" for obj in own[:1]]
        yield Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=namespace.address,
            message=f"{sentence(namespace.title)} never finishes terminating: the APIService"
            f' "{dead.name}" does not answer, so its objects there cannot be listed.',
            primary=Label(namespace.resource.block.header, "waits for its deletion"),
            terraform_says=TIMED_OUT,
            advice=f'Bring the Service "{dead.namespace}/{dead.service}" back, or delete the'
            " APIService if it is stale.",
            cause=dead.name,
        ).doubted(*namespace.resource.conditions, *doubts)


RULE = Rule(
    id=ID,
    summary="In a teardown, something holds an object's deletion up for good",
    check=check,
    runs=("destroy",),
    symptoms=(
        Symptom(
            "apply",
            "a teardown has removed what a pre-delete hook needs",
            f"{_UNINSTALL} ... timed out waiting for the condition",
            if_so="Apply that again, with -target, and destroy the release before it.",
        ),
        Symptom(
            "apply",
            "in a teardown, a pod, a finalizer, a webhook or a dead API holds a deletion up",
            time_outs.NOT_DELETED,
            time_outs.WEBHOOK_FAILED,
            TIMED_OUT,
            if_so="`diagnose --live` reads what the cluster says.",
            is_general=True,
            only_if=lambda error: (
                time_outs.WEBHOOK_FAILED in error or time_outs.is_of_waiting(error)
            ),
        ),
    ),
)
