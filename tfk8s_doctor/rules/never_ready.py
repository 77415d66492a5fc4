"""An object that is waited for cannot become ready as it is written."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.waits.requirements import requirements_of
from tfk8s_doctor.analysis.waits.waiting import starts_anew, wait_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, shown
from tfk8s_doctor.kube.waits.fields import each, text
from tfk8s_doctor.kube.waits.references import CLAIM, VOLUME, containers_of, has_pods, pod_of
from tfk8s_doctor.kube.waits.storage import misfit
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Value
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared import time_outs
from tfk8s_doctor.rules.shared.waits import labels_at
from tfk8s_doctor.rules.symptom import Symptom

ID = "never-ready"


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.objects:
        if not (has_pods(obj.gvk) or obj.gvk == CLAIM) or not starts_anew(obj):
            continue
        faults = _of_claim(inventory, obj) if obj.gvk == CLAIM else _of_pods(obj)
        for value, message, advice in faults:
            wait = wait_of(obj)
            primary, *related = labels_at(obj, value, "keeps it from being ready")
            yield Finding(
                rule=ID,
                severity="error" if wait else "warning",
                phase="apply",
                address=obj.address,
                message=message,
                primary=primary,
                related=tuple(related),
                terraform_says=wait.says if wait else "",
                advice=advice,
                cause=f"{obj.resource.node} {advice}",
            ).doubted(*obj.resource.conditions, *(wait.doubts if wait else ()))


def _of_pods(obj: KubeObject) -> Iterator[tuple[Value, str, str]]:
    pod = pod_of(obj.gvk, obj.body)
    for container in containers_of(pod):
        contexts = dig(container, "securityContext"), dig(pod, "spec", "securityContext")
        if contexts[0] is contexts[1] is NULL:
            continue
        # A typed resource sends runAsNonRoot in each context, so a container inherits none.
        is_typed = not obj.applier.has_body and not obj.is_rendered
        own = contexts[:1] if is_typed and contexts[0] != NULL else contexts
        user = next((v for one in contexts for v in each(one, "runAsUser")), NULL)
        non_root = next((v for one in own for v in each(one, "runAsNonRoot")), NULL)
        if (text(user), text(non_root)) == ("0", "true"):
            yield (
                user,
                f"The container {shown(dig(container, 'name'))} of {obj.title} has runAsUser 0"
                " and runAsNonRoot, so the kubelet never starts it.",
                "Give it another user, or set runAsNonRoot to false for it.",
            )


def _of_claim(inventory: Inventory, claim: KubeObject) -> Iterator[tuple[Value, str, str]]:
    for need in requirements_of(inventory).of(claim):
        is_named = need.reference.gvk == VOLUME and len(need.makers) == 1
        if is_named and (found := misfit(claim.body, need.makers[0].body)):
            volume = need.makers[0]
            yield (
                found[0],
                f"{sentence(claim.title)} is never bound: it asks {volume.title} for {found[1]}.",
                f"Make the claim agree with {volume.address}.",
            )


_ASK = "`diagnose --live` reads what the cluster says."
_STUCK = "no node fits its pods, an image cannot be pulled, or a container crashes or is not ready"
RULE = Rule(
    id=ID,
    summary="An object that is waited for cannot become ready",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "Pod Security, a quota or a webhook refuses its pods, or their account is missing",
            time_outs.NO_PODS,
            if_so=_ASK,
        ),
        Symptom("apply", _STUCK, *time_outs.NOT_READY, *time_outs.UNMET_WAIT, if_so=_ASK),
        Symptom("apply", "no controller gives it an address", time_outs.NO_ADDRESS, if_so=_ASK),
        Symptom(
            "apply",
            "a pod does not start, a claim is not bound, or a load balancer gets no address",
            *time_outs.DEADLINE,
            if_so=_ASK,
            is_general=True,
            only_if=time_outs.is_of_waiting,
        ),
    ),
)
