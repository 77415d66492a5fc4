"""Findings from what the server's validation refuses."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.analysis.validation import Refused, validation_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.validation.field import RefusalKind
from tfk8s_doctor.lang.values import Null
from tfk8s_doctor.model.findings import Finding, Label, Phase
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.rule import DRY_RUN_ERROR
from tfk8s_doctor.rules.shared.dry_run import dry_run_of
from tfk8s_doctor.rules.shared.spans import field_span

# The server puts the field before these, and they say little without it.
_REASONS = (
    "Required value",
    "Invalid value",
    "Unsupported value",
    "Duplicate value",
    "Forbidden",
    "Not found",
)

_IN_CHART = (
    "If your values give the field, correct them. Otherwise the chart needs a newer CRD or cluster:"
    " upgrade that first, or use an older chart."
)
_SENT_EMPTY = (
    "For null, kubernetes_manifest sends an empty object. Fill it in, or leave the key out."
)


def refusal_findings(
    inventory: Inventory, rule: str, *kinds: RefusalKind
) -> Iterator[tuple[Refused, Finding]]:
    """Those that an upgrade of a CRD brings have a rule of their own."""
    for refused in validation_of(inventory).refused:
        is_of_crd = refused.is_from_upgrade or refused.awaits_crds
        if refused.refusal.kind in kinds and not is_of_crd:
            yield refused, refusal_finding(inventory, rule, refused)


def refusal_finding(inventory: Inventory, rule: str, refused: Refused) -> Finding:
    obj, refusal = refused.obj, refused.refusal
    field = path_text(refusal.path) if refusal.path else obj.title
    primary, related = _labels(refused, field)
    phase: Phase = "apply"
    says = refusal.says
    if says in _REASONS:
        says = f"{field}: {says}"
    if obj.applier.plans_with_cluster and dry_run_of(inventory, obj) in ("alpha", "schemaless"):
        phase, says = "plan", DRY_RUN_ERROR
    elif obj.origin.source == "block" and obj.applier.checks_at_plan(refusal, refused.written):
        phase, says = "plan", "Missing required argument" if refusal.kind == "missing" else ""
    message = f"In {obj.title}, {refusal.message}"
    if not refusal.path:
        message = sentence(obj.title) + refusal.message.removeprefix("The object")
    elif obj.origin.source == "block":
        message = refusal.message
    finding = Finding(
        rule=rule,
        severity="warning" if refusal.kind == "dropped-field" else "error",
        phase=phase,
        address=obj.address,
        message=message,
        primary=primary,
        related=related,
        terraform_says=says,
        advice=_advice(refused),
        cause=f"{(related or (primary,))[0].span} {field} {refusal.says}",
    )
    return finding.doubted(*doubts_of(obj), *refused.doubts)


def _advice(refused: Refused) -> str:
    obj, refusal = refused.obj, refused.refusal
    is_packed = obj.is_rendered and obj.origin.template is None
    if is_packed and refusal.kind in ("stray-field", "dropped-field"):
        return _IN_CHART
    return _SENT_EMPTY if _is_null_object(refused) else refusal.advice


def _is_null_object(refused: Refused) -> bool:
    refusal, written = refused.refusal, refused.written
    if not (refused.obj.applier.plans_with_cluster and isinstance(written[-1], Null)):
        return False
    return len(written) <= len(refusal.path) or " is missing" not in refusal.message


def doubts_of(obj: KubeObject) -> list[object]:
    """Why the object may not be sent at all."""
    unsure = [] if obj.origin.certain else ["the chart may not render it"]
    return [*obj.resource.conditions, *unsure]


def _labels(refused: Refused, field: str) -> tuple[Label, tuple[Label, ...]]:
    """The place in the resource's block, and the one in another file that the value comes from."""
    obj, block = refused.obj, refused.obj.resource.block.span
    spans = [value.span for value in reversed(refused.written) if value.span]
    inside = next((span for span in spans if block.contains(span)), None)
    if obj.applier.plans_with_cluster:
        inside = field_span(obj, refused.refusal.path, refused.written[-1])
    here = inside or obj.span_of(refused.written[-1])
    source = obj.origin.template or next(iter(spans), None)
    if source is None or block.contains(source):
        return Label(here, field), ()
    return Label(here, obj.title), (Label(source, field),)
