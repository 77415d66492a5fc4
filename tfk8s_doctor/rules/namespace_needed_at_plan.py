"""A manifest is dry-run while Terraform plans, in a namespace that the same run creates."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import shown
from tfk8s_doctor.lang.values import FALSE
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import DRY_RUN_ERROR, Rule
from tfk8s_doctor.rules.shared.dry_run import dry_run_of, lasting_cure
from tfk8s_doctor.rules.shared.spans import namespace_span
from tfk8s_doctor.rules.symptom import NO_SUCH_NAMESPACE, Symptom

ID = "namespace-needed-at-plan"
_WHY = {
    "alpha": "kubernetes-alpha sends the manifest to the server while Terraform plans",
    "schemaless": "This kind has no schema, so the manifest is dry-run while Terraform plans",
    "unseen": "If this kind's CRD has no schema, the manifest is dry-run while Terraform plans",
}


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.manifests:
        dry_run = dry_run_of(inventory, obj)
        if dry_run is None or obj.provider.connection.get("server_side_planning") == FALSE:
            continue
        placement = inventory.namespace_of(obj)
        if placement is None or not placement.is_new or not obj.resource.is_new:
            continue
        maker = min(placement.creators, key=lambda other: not other.origin.certain)
        namespace = f"the namespace {shown(placement.name)}"
        finding = Finding(
            rule=ID,
            severity="note" if dry_run == "unseen" else "error",
            phase="plan",
            address=obj.address,
            message=f"{_WHY[dry_run]}, and {namespace} does not exist until"
            f" {maker.address} is applied.",
            primary=Label(namespace_span(obj), f"needs {namespace} to plan"),
            related=(Label(maker.resource.block.header, "creates it, but only during the apply"),),
            terraform_says=(
                "namespaces not found"
                if dry_run == "alpha"
                else f"{DRY_RUN_ERROR}: namespaces not found"
            ),
            advice=lasting_cure(inventory, obj, dry_run, "create the namespace in an earlier root"),
            apply_first=(maker.resource.target,),
            prerequisite="namespace",
            cause=f"{dry_run} {maker.resource.node}",
            first_apply_only=True,
        )
        conditions = (*obj.resource.conditions, *maker.resource.conditions)
        doubts = [] if maker.origin.certain else ["we cannot see create_namespace"]
        yield finding if dry_run == "unseen" else finding.doubted(*conditions, *doubts)


RULE = Rule(
    id=ID,
    summary="A manifest that is dry-run at plan time goes into a new namespace",
    check=check,
    needs="schema",
    symptoms=(
        Symptom(
            "plan",
            "the kind has no schema, and the namespace comes with the same apply",
            'Dry-run failed for non-structured resource ... namespaces "..." not found',
            fact="schemaless",
            if_so="Apply the namespace first, with -target.",
        ),
        Symptom(
            "plan",
            "the namespace comes with the same apply, under `kubernetes-alpha`",
            NO_SUCH_NAMESPACE,
            if_so="Apply the namespace first, with -target.",
            is_general=True,
        ),
    ),
)
