"""Findings from what is wrong inside a manifest."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.validation import manifest_faults
from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.contents.fault import Fault
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.edits import Edit, FieldEdit
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.block_edits import with_items
from tfk8s_doctor.rules.shared.spans import field_span


def faults_in(inventory: Inventory, rule: Rule) -> Iterator[tuple[KubeObject, Fault]]:
    return (
        (obj, fault) for obj, fault in manifest_faults(inventory) if fault.kind in rule.outcomes
    )


def content_finding(obj: KubeObject, fault: Fault, rule: Rule) -> Finding:
    """With all the doubts that the object's own circumstances bring."""
    finding = finding_for(obj, fault, rule)
    return finding.doubted(*obj.resource.conditions, *_doubts(obj, finding))


def finding_for(obj: KubeObject, fault: Fault, rule: Rule) -> Finding:
    field = path_text(fault.path)
    primary = Label(field_span(obj, fault.path, fault.value), field)
    related: tuple[Label, ...] = ()
    written = fault.value.span or dig(obj.config.body, *fault.path[:-1]).span
    if written and not obj.resource.block.span.contains(written):
        primary = replace(primary, text=obj.title)
        related = (Label(written, field),)
    message = fault.message if fault.path else sentence(fault.message)
    return Finding(
        rule=rule.id,
        severity=rule.severity_of(fault),
        phase=rule.outcomes[fault.kind].phase,
        address=obj.address,
        message=message,
        primary=primary,
        related=related,
        terraform_says=rule.terraform_says(fault),
        advice=fault.advice,
        replacement=fault.replacement,
        edits=_computing(obj.resource.block, fault.cure.computed_fields) if fault.cure else (),
        value_edit=_field_edit(obj, fault),
        doubts=(fault.doubt,) if fault.doubt else (),
        cause=f"{written or primary.span} {field}",
    )


def _field_edit(obj: KubeObject, fault: Fault) -> FieldEdit | None:
    cure, path = fault.cure, fault.path
    if cure is None or not (cure.text or (cure.drop and isinstance(path[-1], str))):
        return None
    holder = dig(obj.config.body, *path[:-1]).span if cure.drop == "always" else None
    return FieldEdit(("manifest", *path), fault.value.span, cure.text, holder)


def _computing(block: Block, entries: tuple[str, ...]) -> tuple[Edit, ...]:
    written = getattr(block.body.expression("computed_fields"), "items", ())
    texts = set(map(literal_text, written))
    new = [quote(entry) for entry in entries if entry not in texts]
    return with_items(block, "computed_fields", new) if new and None not in texts else ()


def _doubts(obj: KubeObject, finding: Finding) -> list[str]:
    if obj.provider.is_alpha:
        return ["this was observed with today's provider, not with kubernetes-alpha"]
    if finding.phase == "apply" and finding.severity == "error" and obj.resource.pending is False:
        pretended = obj.resource.plan.world.has_applied(obj.resource.address)
        return [] if pretended else ["it fails only when the manifest is next applied"]
    return []
