"""A manifest is dry-run while Terraform plans, in a namespace that the same run creates."""

from collections.abc import Iterator

from tfk8s_doctor.lang.values import FALSE
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.objects import shown
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import DRY_RUN_ERROR, Rule, hedged
from tfk8s_doctor.rules.shared.dry_run import GIVE_IT_A_SCHEMA, dry_run_of
from tfk8s_doctor.rules.shared.spans import namespace_span

ID = "namespace-needed-at-plan"
_WHY = {
    "alpha": "kubernetes-alpha sends the manifest to the server while Terraform plans",
    "schemaless": "This kind has no schema, so the manifest is dry-run while Terraform plans",
    "unseen": "If this kind's CRD has no schema, the manifest is dry-run while Terraform plans",
}


def check(survey: Survey) -> Iterator[Finding]:
    for found in survey.plan.manifests:
        dry_run = dry_run_of(survey, found)
        if dry_run is None or found.provider.connection.get("server_side_planning") == FALSE:
            continue
        placement = survey.namespaces.of(found)
        if placement is None or not placement.is_new or not found.resource.is_new:
            continue
        maker, _, certain = min(placement.creators, key=lambda item: not item.certain)
        namespace = f"the namespace {shown(placement.name)}"
        finding = Finding(
            ID,
            "note" if dry_run == "unseen" else "error",
            "plan",
            found.address,
            f"{_WHY[dry_run]}, and {namespace} does not exist until {maker.address} is applied.",
            Label(namespace_span(found), f"needs {namespace} to plan"),
            (Label(maker.resource.block.header, "creates it, but only during the apply"),),
            "namespaces not found"
            if dry_run == "alpha"
            else f"{DRY_RUN_ERROR}: namespaces not found",
            GIVE_IT_A_SCHEMA[dry_run],
            apply_first=(str(maker.resource.target),),
            cause=f"{dry_run} {maker.resource.node}",
            first_apply_only=True,
        )
        conditions = (*found.resource.conditions, *maker.resource.conditions)
        doubts = [] if certain else ["we cannot see create_namespace"]
        yield finding if dry_run == "unseen" else hedged(finding, conditions, doubts)


RULE = Rule(ID, "A manifest that is dry-run at plan time goes into a new namespace", check)
