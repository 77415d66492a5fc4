"""The cluster does not serve an object's kind, and nothing here changes that."""

from collections.abc import Iterator

from tfk8s_doctor.kube.builtin import removed_in, replacement
from tfk8s_doctor.kube.cluster import Absent
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.typed import typed_kind
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.kinds import KindStatus
from tfk8s_doctor.plan.objects import KubeObject
from tfk8s_doctor.plan.pinned import clusters_older_than
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import GVK_ERROR, Rule, hedged, listed

ID = "kind-not-served"


def check(survey: Survey) -> Iterator[Finding]:
    for found in survey.plan.objects:
        status, gvk = survey.kinds.status(found), found.gvk
        if (
            status is None
            or gvk is None
            or status.served
            or status.installers
            or gvk.kind == "List"
        ):
            continue
        if status.served is None and not status.other_versions:
            continue
        doubts = _doubts(survey, found, status)
        if doubts is None:
            continue
        message, advice, better = _explained(survey, found, gvk, status)
        at_plan = found.flavour == "manifest"
        where = found.span_of(dig(found.meaning.body, "apiVersion"))
        finding = Finding(
            ID,
            "error",
            "plan" if at_plan else "apply",
            found.address,
            message,
            Label(found.resource.block.header if found.flavour == "typed" else where, str(gvk)),
            terraform_says=GVK_ERROR
            if at_plan
            else "the server could not find the requested resource",
            advice=advice,
            replacement=better,
            cause=str(gvk),
        )
        yield hedged(finding, found.resource.conditions, doubts)


def _doubts(survey: Survey, found: KubeObject, status: KindStatus) -> list[str] | None:
    """None where something that the object waits for is likely to bring its kind."""
    if not status.custom:
        assumed = isinstance(status.answer, Absent) and status.answer.if_recent
        release = removed_in(found.gvk) if assumed and found.gvk else None
        older = clusters_older_than(survey.plan, release) if release else []
        return [f"{cluster.address} may run an older release" for cluster in older]
    if status.other_versions:
        sure = all(
            i.installation.certain and not i.instance.conditions for i in status.other_versions
        )
        return [] if sure or status.served is False else ["the CRD may come from elsewhere"]
    world = survey.plan.world
    for hint in survey.hints.of_crds(found):
        if hint.instance.pending or world.has_applied(hint.instance.address):
            return None
    if found.flavour == "manifest" and not world.applied:
        return []
    # It is looked up only once all that it waits for has been applied.
    others = survey.hints.of_namespaces(found)
    return [f"{other.address} may install it" for other in others if other.pending is not False]


def _explained(
    survey: Survey, found: KubeObject, gvk: GroupVersionKind, status: KindStatus
) -> tuple[str, str, str | None]:
    near = list(status.answer.near) if isinstance(status.answer, Absent) else []
    message = f"The cluster does not serve {gvk}."
    if release := removed_in(gvk):
        message = f"{gvk} was removed in Kubernetes {release}."
        near = list(filter(None, [replacement(gvk)]))
    for installer in status.other_versions[:1]:
        versions = sorted(installer.installation.custom_kind.versions or ())
        message = f"The CRD that {installer.instance.address} installs does not serve {gvk}."
        near = [gvk._replace(version=version) for version in versions]
    if (typed := typed_kind(found.resource.type)) and typed.replacement:
        return message, f"{found.resource.type} calls that API. Use {typed.replacement}.", None
    if near and found.flavour != "typed":
        lines = f"apiVersion = {quote(near[0].api_version)}\nkind       = {quote(near[0].kind)}"
        pasted = lines if found.flavour == "manifest" else None
        return (
            message,
            f"Use {near[0]}, whose fields may differ." if release else f"Did you mean {near[0]}?",
            pasted,
        )
    if not status.custom:
        return message, "Nothing takes its place." if release else "Check the spelling.", None
    charts = survey.plan.world.catalog.charts_for(gvk.group, gvk.kind)
    source = f" It comes with the chart {listed(charts[:1])}." if charts else ""
    return message, f"Nothing in this root installs its CRD. Install that first.{source}", None


RULE = Rule(ID, "The cluster lacks a kind: a missing CRD, a typo or a removed API version", check)
