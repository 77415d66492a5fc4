"""A manifest's CRD, or the version or field of it that it uses, comes with the same apply."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.kube.cluster import Absent
from tfk8s_doctor.kube.contents import field_problems, path_text
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import FALSE
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.installers import Installer
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.kinds import KindStatus
from tfk8s_doctor.plan.objects import KubeObject
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import GVK_ERROR, Rule, hedged, listed

ID = "crd-created-in-same-plan"
_ADVICE = (
    "For good, install the CRD in an earlier root (`tfk8s-doctor split` writes the layers), or"
    " apply this object with a resource that needs no schema to plan, such as kubectl_manifest."
)


def check(survey: Survey) -> Iterator[Finding]:
    for found in survey.plan.manifests:
        status = survey.kinds.status(found)
        if status is None:
            continue
        installers = [i for i in status.installers if not i.instance.excludes(found.resource)]
        if installers and not status.served:
            yield _for_installer(survey, found, status, min(installers, key=_doubtfulness))
        elif installers and status.coming_schema:
            yield from _for_new_field(survey, found, status, installers[0])
        elif not status.served and not status.other_versions:
            yield from _for_hints(survey, found, status)


def _doubtfulness(installer: Installer) -> tuple[bool, bool, bool]:
    installation = installer.installation
    return not installation.certain, bool(installer.instance.conditions), installation.delayed


def _for_installer(
    survey: Survey, found: KubeObject, status: KindStatus, installer: Installer
) -> Finding:
    source, installation = installer.instance, installer.installation
    finding = _finding(
        survey,
        found,
        status,
        [source],
        f"Terraform needs the CRD of {found.gvk} to plan, but {source.address} installs it"
        " only during the apply.",
        f"installs the CRD {installation.how}",
    )
    if installation.span:
        finding = replace(finding, related=(*finding.related, Label(installation.span, "the CRD")))
    if installation.delayed or source.argument("wait") == FALSE:
        finding = replace(finding, arrives_late=f"the CRD of {found.gvk}")
    if isinstance(status.answer, Absent):  # the plan fails, whoever was meant to install it
        return hedged(finding, found.resource.conditions)
    doubts = [] if installation.certain else [f"we cannot see whether {source.address} installs it"]
    return hedged(finding, (*found.resource.conditions, *source.conditions), doubts)


def _for_new_field(
    survey: Survey, found: KubeObject, status: KindStatus, installer: Installer
) -> Iterator[Finding]:
    assert found.gvk is not None
    body, computed = found.meaning.body, found.resource.argument("computed_fields")
    now, later = (
        [
            p
            for p in field_problems(body, found.gvk, schema, computed)
            if p.rule == "schema-mismatch"
        ]
        for schema in (status.schema, status.coming_schema)
    )
    cured = [problem for problem in now if problem.path not in [other.path for other in later]]
    if not cured:
        return
    problem, source = min(cured, key=lambda item: item.severity != "error"), installer.instance
    finding = _finding(
        survey,
        found,
        status,
        [source],
        f"{path_text(problem.path)} does not fit the schema of {found.gvk} until"
        f" {source.address} changes the CRD, during the apply.",
        "changes the CRD",
    )
    finding = replace(
        finding,
        severity=problem.severity,
        primary=Label(found.span_of(problem.value), "planned against the old schema"),
        terraform_says=problem.terraform_says,
        first_apply_only=False,
    )
    yield hedged(finding, found.resource.conditions)


def _for_hints(survey: Survey, found: KubeObject, status: KindStatus) -> Iterator[Finding]:
    if not status.custom:
        return
    hints = [hint for hint in survey.hints.of_crds(found) if hint.instance.pending]
    if not hints:
        return
    sources = [hint.instance for hint in hints]
    names = listed(list(dict.fromkeys(source.node for source in sources)))
    finding = _finding(
        survey,
        found,
        status,
        sources,
        f"Terraform needs the CRD of {found.gvk} to plan. This manifest waits for {names},"
        " which may install it, but only during the apply.",
        hints[0].what,
    )
    if any(hint.delayed for hint in hints):
        finding = replace(finding, arrives_late=f"the CRD of {found.gvk}")
    absent = isinstance(status.answer, Absent)
    yield (
        hedged(finding, found.resource.conditions)
        if absent
        else replace(finding, severity="warning")
    )


def _finding(
    survey: Survey,
    found: KubeObject,
    status: KindStatus,
    sources: list[Instance],
    message: str,
    role: str,
) -> Finding:
    links = survey.plan.graph.path(found.resource.node, sources[0].node)
    waits = [edge.span for _, _, edge in links if edge.kind == "depends_on" and edge.span]
    related = [Label(span, "depends_on orders applies, not plans") for span in waits[:1]]
    written = dig(found.meaning.body, "kind").span
    if written and not found.resource.block.span.contains(written):
        related.insert(0, Label(written, "its kind"))
    return Finding(
        ID,
        "error",
        "plan",
        found.address,
        message,
        Label(found.span_of(dig(found.meaning.body, "kind")), "needs its CRD to plan"),
        (*related, Label(sources[0].block.header, role)),
        GVK_ERROR,
        _ADVICE,
        apply_first=tuple(dict.fromkeys(str(source.target) for source in sources)),
        cause=sources[0].node,
        first_apply_only=not isinstance(status.answer, Absent),
    )


RULE = Rule(ID, "A manifest's CRD is installed or changed by the same apply", check)
