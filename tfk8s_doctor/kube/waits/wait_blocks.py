"""What is wrong with the `wait` block of a `kubernetes_manifest`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.waits.fields import each, text
from tfk8s_doctor.kube.waits.references import ROLLS_OUT
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Value
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.words import listed

AT_ONCE = "Error waiting for operation to complete"
TIMED_OUT = "Operation timed out"

# All that Kubernetes sets, for the kinds to which no other controller adds any.
_CONDITIONS = {
    ("apps", "DaemonSet"): (),
    ("apps", "Deployment"): ("Available", "Progressing", "ReplicaFailure"),
    ("apps", "StatefulSet"): (),
    ("batch", "Job"): ("Complete", "Failed", "FailureTarget", "SuccessCriteriaMet", "Suspended"),
    ("apiregistration.k8s.io", "APIService"): ("Available",),
    ("apiextensions.k8s.io", "CustomResourceDefinition"): (
        "Established", "NamesAccepted", "KubernetesAPIApprovalPolicyConformant",
        "NonStructuralSchema", "Terminating", "StorageMigrating",
    ),
}  # fmt: skip
_STEP = lazy_pattern(r'\s*\.\s*([^\W\d][\w-]*)|\s*\[\s*(?:\d+|"(?:[^"\\]|\\.)*")\s*\]')
_DOTTED_INDEX = lazy_pattern(r"\.(\d+)(?=[.\[]|$)")


class WaitFault(NamedTuple):
    value: Value
    problem: str  # completes "It is waited for until it has ..."
    says: str
    advice: str
    is_sure: bool = True


def wait_faults(
    block: Value, gvk: GroupVersionKind, schema: KindSchema | None, is_builtin: bool
) -> Iterator[WaitFault]:
    """The provider takes the first of `rollout`, `condition` and `fields` that is set."""
    rollout, conditions = text(block, "rollout"), list(each(block, "condition", "*"))
    if rollout == "true" and gvk.kind not in ROLLS_OUT:
        yield WaitFault(
            dig(block, "rollout"),
            f"a rollout, which a {gvk.kind} does not have",
            f"{AT_ONCE}: no status viewer has been implemented",
            f"Set rollout only for a {listed(ROLLS_OUT).replace(' and ', ' or ')}.",
        )
    if rollout not in ("", "false"):
        return
    for condition in conditions:
        yield from _of_condition(condition, gvk, schema if is_builtin else None)
    fields = dig(block, "fields")
    if not conditions and isinstance(fields, Map) and not fields.sensitive:
        for path, value in fields.entries.items():
            yield from _of_field(path, value, gvk, schema, is_builtin)


def _of_condition(
    condition: Value, gvk: GroupVersionKind, schema: KindSchema | None
) -> Iterator[WaitFault]:
    name, known = text(condition, "type"), _CONDITIONS.get((gvk.group, gvk.kind))
    path = ["status", "conditions"]
    if known is None and schema and (_lacking(schema, path) or _lacking_in_status(gvk, path)):
        known = ()
    if dig(condition, "type").sensitive or dig(condition, "status").sensitive:
        return
    if name and known is not None and name not in known:
        advice = f'Wait for "{known[0]}".' if known else "Remove the condition."
        yield WaitFault(
            dig(condition, "type"),
            f'the condition "{name}", which a {gvk.kind} never has',
            TIMED_OUT,
            "Use rollout = true." if gvk.kind in ROLLS_OUT else advice,
        )
    elif (status := text(condition, "status")) in ("true", "false"):
        yield WaitFault(
            dig(condition, "status"),
            f'the status "{status}", and a condition\'s is "{status.title()}"',
            TIMED_OUT,
            f'Write status = "{status.title()}".',
            is_sure=schema is not None,
        )


def _of_field(
    path: str, value: Value, gvk: GroupVersionKind, schema: KindSchema | None, is_builtin: bool
) -> Iterator[WaitFault]:
    if (steps := _steps(path)) is None:
        better = _DOTTED_INDEX.sub(r"[\1]", path)
        advice = 'Write an index as [0], and a key that is no plain word as ["key"].'
        yield WaitFault(
            value,
            f"{path}, which the provider cannot read as a path",
            f"{AT_ONCE}: invalid field path",
            f"Write {better}." if _steps(better) else advice,
        )
    elif lacking := _lacking_in_status(gvk, steps) or (schema and _lacking(schema, steps)):
        near = near_name(*lacking)
        # A newer release may add a field, but hardly one that belongs to another kind.
        is_known = any(lacking[0] in names for names in _statuses().values())
        yield WaitFault(
            value,
            f"{path}, which a {gvk.kind} never has",
            TIMED_OUT,
            f"Did you mean {near}?" if near else "Wait for a field or a condition that it has.",
            is_sure=is_builtin and bool(near or is_known or lacking[0] == "status"),
        )


def _steps(path: str) -> list[str] | None:
    """As HCL reads a traversal. An index is an empty step."""
    rest, at, steps = f".{path.strip()}", 0, []
    while found := _STEP.match(rest, at):
        steps.append(found[1] or "")
        at = found.end()
    return steps if at == len(rest) else None


@cache
def _statuses() -> Any:
    """scripts/generate_statuses.py writes it."""
    return json.loads((Path(__file__).parent / "data" / "statuses.json").read_bytes())


def _lacking_in_status(gvk: GroupVersionKind, steps: list[str]) -> tuple[str, list[str]] | None:
    """The shipped schemas leave the status out."""
    names = _statuses().get(f"{gvk.group}/{gvk.kind}")
    for step in filter(None, steps[1:] if steps[0] == "status" and gvk.version == "v1" else ()):
        if not names:
            break
        if step not in names:
            return step, list(names)
        names = names[step]
    return None


def _lacking(schema: KindSchema, steps: list[str]) -> tuple[str, list[str]] | None:
    """The first name that the schema rules out, and those that it has there."""
    node = schema.resolve(schema.root)
    for step in steps if steps[0] in ("spec", "status") else ():
        fields = node.get("properties")
        if not step and "items" in node:
            node = schema.resolve(node["items"])
        elif not step or not fields or node.get("x-kubernetes-preserve-unknown-fields"):
            return None
        elif step in fields:
            node = schema.resolve(fields[step])
        else:
            return step, list(fields)
    return None
