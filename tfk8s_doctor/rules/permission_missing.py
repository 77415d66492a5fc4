"""RBAC does not let Terraform's user make a request that the run needs."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.dry_runs import dry_runs_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.views.admission import Rejected
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.admission_changes import AdmissionChanges, login_doubts
from tfk8s_doctor.rules.shared.refusals import doubts_of
from tfk8s_doctor.rules.symptom import Symptom

ID = "permission-missing"
_GRANT = "Have a Role or a ClusterRole grant that, or run Terraform as a user who has it."


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.manifests:
        if obj.provider.view.admission.lists_crds is False:
            yield _of_crds(obj)
    admission_changes = AdmissionChanges(inventory)
    for obj in dry_runs_of(inventory).planned:
        for finding in _of_object(inventory, obj):
            granting = admission_changes.of_access(obj) if finding.phase == "apply" else []
            yield finding.doubted(*doubts_of(obj), *login_doubts(obj.provider), *granting)
    for old, provider, need in dry_runs_of(inventory).deletions:
        block = provider.config.block
        if block and (denied := dry_runs_of(inventory).denied(provider, need)):
            yield Finding(
                rule=ID,
                severity="error",
                phase="apply",
                address=old.address,
                message=f"{old.address} is gone from the files, and the user may not"
                f" {denied.permission}.",
                primary=Label(block.header, "logs in as that user"),
                terraform_says="is forbidden: User cannot delete resource",
                advice=f"{_GRANT} To leave the object, write a removed block.",
            ).doubted(*login_doubts(provider))


def _of_crds(obj: KubeObject) -> Finding:
    return Finding(
        rule=ID,
        severity="error",
        phase="plan",
        address=obj.address,
        message="The user may not list CustomResourceDefinitions, which kubernetes_manifest does"
        " to plan an object of any kind.",
        primary=Label(obj.resource.block.header, "lists the cluster's CRDs"),
        terraform_says="failed to look up GVK among available CRDs",
        advice="Grant list on customresourcedefinitions.apiextensions.k8s.io in a ClusterRole."
        " Or use a typed resource or kubectl_manifest, which do without it.",
        cause=f"CRDs {obj.provider.label}",
    ).doubted(*obj.resource.conditions, *login_doubts(obj.provider))


def _of_object(inventory: Inventory, obj: KubeObject) -> Iterator[Finding]:
    runs, resource = dry_runs_of(inventory), obj.resource
    label = Label(resource.block.header, obj.title)
    denials = [(need[0].verb, runs.denied(obj.provider, need)) for need in runs.planned[obj].needs]
    for verb, denied in denials:
        if denied:
            is_refreshed = obj.origin.source == "block" and resource.action != "create"
            yield Finding(
                rule=ID,
                severity="error",
                phase="plan" if verb in ("get", "list") and is_refreshed else "apply",
                address=obj.address,
                message=f"The user may not {denied.permission}, which {obj.title} needs.",
                primary=label,
                terraform_says=f"is forbidden: User cannot {verb} resource",
                advice=_GRANT,
                cause=f"{obj.provider.label} {denied.permission}",
            )
    outcome = runs.outcome(obj)
    is_rejected = isinstance(outcome, Rejected) and outcome.by == "authorization"
    if is_rejected and not any(denied for _, denied in denials) and isinstance(outcome, Rejected):
        yield Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=obj.address,
            message=f"The user may not apply {obj.title}.",
            primary=label,
            terraform_says=outcome.message,
            advice=f"{_GRANT} Nobody may grant a permission that they lack.",
        )


RULE = Rule(
    id=ID,
    summary="Terraform's user lacks a permission that the run needs",
    check=check,
    needs="dry-run",
    symptoms=(
        Symptom(
            "apply",
            "RBAC does not allow Terraform's user the request",
            'is forbidden: User "..." cannot',
            "is attempting to grant RBAC permissions not currently held",
            cure="Grant what the error names, in a Role or a ClusterRole.",
            is_general=True,
        ),
        Symptom(
            "plan",
            "Terraform's user may not list CRDs",
            "failed to look up GVK ... among available CRDs ... forbidden",
            cure="Grant list on customresourcedefinitions.apiextensions.k8s.io in a ClusterRole.",
        ),
    ),
)
