"""Findings from what is wrong inside a manifest."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects import KubeObject
from tfk8s_doctor.kube.contents import Problem, path_text
from tfk8s_doctor.kube.contents.fault import Fault
from tfk8s_doctor.kube.contents.problem import kind_of
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.edits import Edit, FieldEdit
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.rule import Outcome, Rule
from tfk8s_doctor.rules.shared.block_edits import with_items
from tfk8s_doctor.rules.shared.spans import field_span


def problem_of(fault: Fault, rule: str, outcome: Outcome) -> Problem:
    return Problem(
        rule=rule,
        severity="warning" if fault.doubt else outcome.severity,
        phase=outcome.phase,
        path=fault.path,
        value=fault.value,
        message=fault.message,
        terraform_says=outcome.terraform_says.format(Type=kind_of(fault.value).title()),
        advice=fault.advice,
        replacement=fault.replacement,
        doubt=fault.doubt,
        cure=fault.cure,
    )


def problems_in(inventory: Inventory, rule: Rule) -> Iterator[tuple[KubeObject, Problem]]:
    for obj, fault in inventory.faults:
        if fault.kind in rule.outcomes:
            yield obj, problem_of(fault, rule.id, rule.outcomes[fault.kind])


def content_finding(obj: KubeObject, problem: Problem) -> Finding:
    """With all the doubts that the object's own circumstances bring."""
    return finding_for(obj, problem).doubted(*obj.resource.conditions, *_doubts(obj, problem))


def finding_for(obj: KubeObject, problem: Problem) -> Finding:
    field = path_text(problem.path)
    primary = Label(field_span(obj, problem.path, problem.value), field)
    related: tuple[Label, ...] = ()
    written = problem.value.span or dig(obj.config.body, *problem.path[:-1]).span
    if written and not obj.resource.block.span.contains(written):
        primary = replace(primary, text=obj.title)
        related = (Label(written, field),)
    message = problem.message if problem.path else sentence(problem.message)
    return Finding(
        rule=problem.rule,
        severity=problem.severity,
        phase=problem.phase,
        address=obj.address,
        message=message,
        primary=primary,
        related=related,
        terraform_says=problem.terraform_says,
        advice=problem.advice,
        replacement=problem.replacement,
        edits=_computing(obj.resource.block, problem.cure.computed_fields) if problem.cure else (),
        value_edit=_field_edit(obj, problem),
        doubts=(problem.doubt,) if problem.doubt else (),
        cause=f"{written or primary.span} {field}",
    )


def _field_edit(obj: KubeObject, problem: Problem) -> FieldEdit | None:
    cure, path = problem.cure, problem.path
    if cure is None or not (cure.text or (cure.drop and isinstance(path[-1], str))):
        return None
    holder = dig(obj.config.body, *path[:-1]).span if cure.drop == "always" else None
    return FieldEdit(("manifest", *path), problem.value.span, cure.text, holder)


def _computing(block: Block, entries: tuple[str, ...]) -> tuple[Edit, ...]:
    written = getattr(block.body.expression("computed_fields"), "items", ())
    texts = set(map(literal_text, written))
    new = [quote(entry) for entry in entries if entry not in texts]
    return with_items(block, "computed_fields", new) if new and None not in texts else ()


def _doubts(obj: KubeObject, problem: Problem) -> list[str]:
    if obj.provider.is_alpha:
        return ["this was observed with today's provider, not with kubernetes-alpha"]
    if problem.phase == "apply" and problem.severity == "error" and obj.resource.pending is False:
        pretended = obj.resource.plan.world.has_applied(obj.resource.address)
        return [] if pretended else ["it fails only when the manifest is next applied"]
    return []
