"""From an unknown value back to its cause, for the rules that report one."""

from __future__ import annotations

from dataclasses import replace

from tfk8s_doctor.lang.values import Origin, Unknown, Value, gaps, origins_of
from tfk8s_doctor.model.address import without_keys
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.expansion import Condition
from tfk8s_doctor.plan.graph import Graph

_MOST_LINKS = 6


def unknown_origins(*values: Value) -> list[Origin]:
    """The surest first, and among those the ones that no apply solves."""
    origins = origins_of(gap for gap in gaps(*values) if isinstance(gap, Unknown))
    return sorted(origins, key=lambda origin: (not origin.certain, bool(origin.waits_for)))


def caused_by(
    finding: Finding,
    origins: list[Origin],
    graph: Graph,
    start: str,
    conditions: tuple[Condition, ...] = (),
) -> Finding:
    """Adds the cause, the path to it from the node `start`, and what to apply first."""
    if not origins:
        return finding.doubted(*conditions, "we cannot tell where the value comes from")
    first = origins[0]
    curable = all(origin.waits_for for origin in origins)
    waits_for = sorted({address for origin in origins for address in origin.waits_for}, key=str)
    cause = _node_behind(first, graph, start)
    labels = path_labels(graph, start, cause) if cause else []
    if first.span:
        labels.append(Label(first.span, f"{first.subject} {first.reason}"))
    advice = finding.advice
    if not curable:
        culprit = next(origin for origin in origins if not origin.waits_for)
        advice = f"No -target order helps: {culprit.subject} is unknown in every plan. {advice}"
    explained = replace(
        finding,
        message=f"{finding.message}: {first.subject} {first.reason}.",
        related=(*finding.related, *labels),
        advice=advice,
        apply_first=tuple(waits_for) if curable else (),
        cause=f"{finding.cause} {cause or first.subject}",
        first_apply_only=curable,
    )
    doubts = [] if first.certain else ["Terraform may have that value after all"]
    return explained.doubted(*conditions, *([] if conditions else doubts))


def path_labels(graph: Graph, start: str, end: str) -> list[Label]:
    links = [
        (edge.span, "waits for" if edge.kind == "depends_on" else "uses", target)
        for _, target, edge in graph.path(start, end)
        if edge.span and edge.kind != "provider"
    ]
    shown = links if len(links) <= _MOST_LINKS else links[:3] + links[-3:]
    return [Label(span, f"{verb} {_short(target)}") for span, verb, target in shown]


def _node_behind(origin: Origin, graph: Graph, start: str) -> str | None:
    """A module that is called twice declares two nodes at one place, so the name decides."""
    if start not in graph.nodes or origin.kind not in ("resource", "data", "module"):
        return None
    words = without_keys(origin.subject).split(".")
    names = (".".join(words[:length]) for length in range(len(words), 1, -1))
    return next((name for name in names if name in graph.nodes), None)


def _short(node: str) -> str:
    module, _, output = node.rpartition(".output.")
    if module:
        return f"{module}.{output}"
    words = node.split(".")
    return ".".join(words[-2:]) if words[-2] in ("var", "local") else node
