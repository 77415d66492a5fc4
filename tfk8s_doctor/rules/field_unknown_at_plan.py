"""A field is unknown until apply, in a way that the provider cannot plan."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.lang.values import Unknown, walk
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.objects import KubeObject
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.manifest_unknown_at_plan import unknown_essential
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.contents import finding_for
from tfk8s_doctor.rules.shared.dry_run import GIVE_IT_A_SCHEMA, dry_run_of
from tfk8s_doctor.rules.shared.unknowns import caused_by, unknown_origins

ID = "field-unknown-at-plan"


def check(survey: Survey) -> Iterator[Finding]:
    graph, reported = survey.plan.graph, set()
    for found, problem in survey.problems:
        if problem.rule == ID and not found.provider.is_alpha and not unknown_essential(found):
            reported.add(found)
            finding = finding_for(found, problem)
            finding = replace(finding, message=finding.message.rstrip("."))
            origins, resource = unknown_origins(problem.value), found.resource
            yield caused_by(finding, origins, graph, resource.node, resource.conditions)
    for found in survey.plan.manifests:
        if found not in reported and not unknown_essential(found):
            yield from _in_dry_run(survey, found)


def _in_dry_run(survey: Survey, found: KubeObject) -> Iterator[Finding]:
    dry_run, body = dry_run_of(survey, found), found.meaning.body
    if dry_run is None or not (origins := unknown_origins(body)):
        return
    field = next(path_text(path) for path, value in walk(body) if isinstance(value, Unknown))
    finding = Finding(
        ID,
        "note" if dry_run == "unseen" else "error",
        "plan",
        found.address,
        {
            "alpha": f"kubernetes-alpha cannot plan an unknown value, and {field} is one",
            "schemaless": f"A kind with no schema cannot be planned while {field} is unknown",
            "unseen": f"The plan fails if this kind's CRD has no schema, as {field} is unknown",
        }[dry_run],
        Label(found.resource.span_of("manifest"), found.title),
        terraform_says="value is not known"
        if dry_run == "alpha"
        else "Provider produced invalid plan",
        advice=GIVE_IT_A_SCHEMA[dry_run],
        cause=str(found.gvk),
    )
    resource = found.resource
    conditions = () if dry_run == "unseen" else resource.conditions
    yield caused_by(finding, origins, survey.plan.graph, resource.node, conditions)


RULE = Rule(ID, "A list, a map, or any field of a schemaless kind is unknown until apply", check)
