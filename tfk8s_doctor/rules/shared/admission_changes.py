"""Dry-run rejections, and the changes in the same run that may lift them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from tfk8s_doctor.analysis.dry_runs import dry_runs_of
from tfk8s_doctor.analysis.updates import manifest_updates, refused_updates
from tfk8s_doctor.analysis.validation import MISFITS, manifest_faults, validation_of
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.views.admission import Rejected
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.shared.dry_run import dry_run_of
from tfk8s_doctor.rules.shared.refusals import doubts_of

# By a word of the server's message: the groups and kinds that decide, and what to do.
_CAUSES = {
    "PodSecurity": (
        ("Namespace",),
        "Make the pod meet the standard, or change the namespace's pod-security labels.",
    ),
    "quota": (("ResourceQuota", "LimitRange"), "Ask for less, or raise the ResourceQuota."),
    "usage per": (("LimitRange",), "Stay within the namespace's LimitRange."),
    "failed calling webhook": (
        ("admissionregistration.k8s.io", "Release", "Service", "Deployment"),
        "Bring the webhook's service up, or delete its configuration.",
    ),
    "": (
        ("admissionregistration.k8s.io", "kyverno.io", "constraints.gatekeeper.sh", "Namespace"),
        "Change the object as the message asks, or have the policy exempt it.",
    ),
}
_RBAC = ("rbac.authorization.k8s.io",)


class AdmissionChanges:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory

    @cached_property
    def _changing(self) -> dict[str, list[KubeObject]]:
        """By kind, and by group. Two of each will do, since one may be the object itself."""
        found: dict[str, list[KubeObject]] = {}
        for obj in self._inventory.objects:
            if obj.gvk and obj.resource.pending and obj.gvk.kind != "Namespace":
                for key in (obj.gvk.kind, obj.gvk.group):
                    found[key] = [*found.get(key, ())[:1], obj]
        return found

    def of_access(self, obj: KubeObject) -> list[str]:
        return self.changes(obj, _RBAC)

    def changes(self, obj: KubeObject, keys: tuple[str, ...]) -> list[str]:
        others = [other for key in keys for other in self._changing.get(key, ())]
        if "Namespace" in keys and (placement := self._inventory.namespace_of(obj)):
            others += (
                one
                for one in placement.creators
                if one.resource.pending and one.origin.source != "create_namespace"
            )
        others = [other for other in others if other.resource is not obj.resource]
        return [f"{other.address} changes {other.title} in the same run" for other in others[:1]]

    @cached_property
    def explained(self) -> set[KubeObject]:
        """Those whose refusal the files show too, and with the place of the field."""
        inventory = self._inventory
        return {
            *(one.obj for one in validation_of(inventory).refused if one.is_certain),
            *validation_of(inventory).refused_leftovers,
            *(obj for obj, update in manifest_updates(inventory).items() if update.emptied),
            *refused_updates(inventory),
            *(obj for obj, fault in manifest_faults(inventory) if fault.kind in MISFITS),
        }

    @cached_property
    def frees_quota(self) -> bool:
        inventory = self._inventory
        return any(old.is_deleted for old in inventory.prior_objects) or any(
            obj.resource.action == "replace" for obj in inventory.declared
        )


def login_doubts(provider: Provider) -> list[str]:
    if provider.view.admission.other_login:
        return ["Terraform may log in as another user than the one of this kubeconfig"]
    return []


def rejection_findings(inventory: Inventory, rule: str, *stages: str) -> Iterator[Finding]:
    admission_changes = AdmissionChanges(inventory)
    for obj, run in dry_runs_of(inventory).planned.items():
        outcome = dry_runs_of(inventory).outcome(obj)
        if not isinstance(outcome, Rejected) or outcome.by not in stages:
            continue
        if outcome.by == "validation" and obj in admission_changes.explained:
            continue
        word = next(word for word in _CAUSES if word in outcome.message)
        deciding, advice = _CAUSES[word]
        doubts = [] if outcome.by == "validation" else admission_changes.changes(obj, deciding)
        if outcome.by == "broken webhook":
            doubts.append("the webhook may be back by the time of the apply")
        elif word == "quota" and admission_changes.frees_quota:
            doubts.append("this run also deletes objects that may count against the quota")
        elif word == "quota" and run.counts_twice:
            doubts.append("the object exists, so the dry run counted it twice")
        elif obj.gvk and obj.gvk.kind == "Secret" and "denied" in outcome.message:
            doubts.append("the dry run had stand-ins for the Secret's data")
        if not word and outcome.by == "admission":
            doubts += login_doubts(obj.provider)
        at_plan = obj.applier.plans_with_cluster and dry_run_of(inventory, obj) is not None
        yield Finding(
            rule=rule,
            severity="error",
            phase="plan" if at_plan else "apply",
            address=obj.address,
            message=f"The server refused a dry run of {obj.title}: {outcome.message.rstrip('.')}.",
            primary=Label(obj.resource.block.header, obj.title),
            advice="Correct the field that it names." if outcome.by == "validation" else advice,
        ).doubted(*doubts_of(obj), *doubts)
