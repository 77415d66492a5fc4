"""`graph --format dot`, for Graphviz."""

from __future__ import annotations

from tfk8s_doctor.remedy.diagram import Diagram
from tfk8s_doctor.report.graph.labels import BLOCKING, FILLS, groups_of, identifiers, label_of


def render(diagram: Diagram) -> str:
    names = identifiers(diagram)
    lines = [
        "digraph {",
        '  graph [rankdir=RL, newrank=true, fontname="Helvetica", color="#999999", style=rounded]',
        '  node [shape=box, style="filled,rounded", fontname="Helvetica", fontsize=11]',
        '  edge [color="#777777", fontname="Helvetica", fontsize=10]',
    ]
    for number, group in enumerate(groups_of(diagram)):
        lines += [f"  subgraph cluster_{number} {{", f"    label={_quoted(group.title)}"]
        for box in group.boxes:
            shape = ", shape=hexagon, style=filled" if box.kind == "provider" else ""
            look = f'label={_quoted(label_of(box))}, fillcolor="{FILLS[box.kind]}"{shape}'
            lines.append(f"    {names[box]} [{look}]")
        lines.append("  }")
    for arrow in diagram.arrows:
        red = f'color="{BLOCKING}", fontcolor="{BLOCKING}", ' if arrow.is_fault else ""
        marks = f"{red}penwidth=2"
        look = f" [label={_quoted(', '.join(arrow.rules))}, {marks}]" if arrow.rules else ""
        lines.append(f"  {names[arrow.start]} -> {names[arrow.end]}{look}")
    return "\n".join([*lines, "}", ""])


def _quoted(text: str) -> str:
    """Graphviz reads HTML entities in any label."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
