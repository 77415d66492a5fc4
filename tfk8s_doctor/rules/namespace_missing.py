"""An object goes into a namespace that the cluster lacks and that nothing creates."""

from collections.abc import Iterator

from tfk8s_doctor.kube.cluster import Absent
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.objects import KubeObject, shown
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import DRY_RUN_ERROR, Rule, hedged
from tfk8s_doctor.rules.shared.dry_run import dry_run_of
from tfk8s_doctor.rules.shared.spans import namespace_span

ID = "namespace-missing"


def check(survey: Survey) -> Iterator[Finding]:
    for found in survey.plan.objects:
        placement = survey.namespaces.of(found) if found.resource.pending else None
        if placement is None or placement.creators or not isinstance(placement.answer, Absent):
            continue
        name = shown(placement.name)
        at_plan = found.flavour == "manifest" and dry_run_of(survey, found) in (
            "alpha",
            "schemaless",
        )
        says = f"namespaces {name} not found"
        finding = Finding(
            ID,
            "error",
            "plan" if at_plan else "apply",
            found.address,
            f"The namespace {name} is not in the cluster, and nothing here creates it.",
            Label(namespace_span(found), f"{found.title} goes into it"),
            terraform_says=f"{DRY_RUN_ERROR}: {says}" if at_plan else says,
            advice="Correct the name, or create the namespace and make this object wait for it.",
            replacement=_creation(found, placement.name),
            cause=name,
        )
        doubts = [] if at_plan else _unseen_creators(survey, found)
        if survey.kinds.namespaced(found) is None:
            doubts.append("we cannot see whether this kind lives in a namespace")
        yield hedged(finding, found.resource.conditions, doubts)


def _creation(found: KubeObject, name: object) -> str | None:
    if found.flavour == "helm":
        return "create_namespace = true"
    if not isinstance(name, String):
        return None
    metadata = f"  metadata {{\n    name = {quote(name.text)}\n  }}"
    return f'resource "kubernetes_namespace_v1" "this" {{\n{metadata}\n}}'


def _unseen_creators(survey: Survey, found: KubeObject) -> list[str]:
    cluster = survey.plan.cluster_of(found.provider)
    unnamed = [
        creators[0].maker.resource
        for (provider, name), creators in survey.namespaces.creators.items()
        if provider is cluster and not isinstance(name, String)
    ]
    others = (*unnamed, *survey.hints.of_namespaces(found))
    world = survey.plan.world
    return [
        f"{other.address} may create it"
        for other in others
        if other.is_new or other.pending is not False or world.has_applied(other.address)
    ]


RULE = Rule(ID, "An object goes into a namespace that nothing creates", check)
