"""Findings from what is wrong inside a manifest."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.kube.contents import Problem, path_text
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.objects import KubeObject
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import hedged, sentence
from tfk8s_doctor.rules.shared.spans import field_span


def content_findings(survey: Survey, rule: str) -> Iterator[Finding]:
    for found, problem in survey.problems:
        if problem.rule == rule:
            yield hedged(
                finding_for(found, problem), found.resource.conditions, doubts(found, problem)
            )


def finding_for(found: KubeObject, problem: Problem) -> Finding:
    field = path_text(problem.path)
    primary = Label(field_span(found, problem.path, problem.value), field)
    related: tuple[Label, ...] = ()
    written = problem.value.span or dig(found.meaning.body, *problem.path[:-1]).span
    if written and not found.resource.block.span.contains(written):
        primary = replace(primary, text=found.title)
        related = (Label(written, field),)
    message = problem.message if problem.path else sentence(problem.message)
    return Finding(
        problem.rule,
        problem.severity,
        problem.phase,
        found.address,
        message,
        primary,
        related,
        problem.terraform_says,
        problem.advice,
        problem.replacement,
        cause=f"{written or primary.span} {field}",
    )


def doubts(found: KubeObject, problem: Problem) -> list[str]:
    if found.provider.is_alpha:
        return ["this was observed with today's provider, not with kubernetes-alpha"]
    if problem.phase == "apply" and problem.severity == "error" and found.resource.pending is False:
        pretended = found.resource.plan.world.has_applied(found.resource.address)
        return [] if pretended else ["it strikes only when the manifest is next applied"]
    return []
