"""`graph --format mermaid`, which GitHub and GitLab draw in Markdown."""

from __future__ import annotations

import re

from tfk8s_doctor.remedy.diagram import Diagram
from tfk8s_doctor.report.graph.labels import BLOCKING, FILLS, groups_of, identifiers, label_of

# Labels are read as HTML and as Markdown, in which an underscore counts only at a word's edge.
_NOT_PLAIN = re.compile(r"[^A-Za-z0-9_ .,-]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


def render(diagram: Diagram) -> str:
    names = identifiers(diagram)
    lines = ["flowchart RL"]
    for number, group in enumerate(groups_of(diagram)):
        lines.append(f"  subgraph apply{number + 1}[{_quoted(group.title)}]")
        for box in group.boxes:
            label = _quoted(label_of(box))
            shape = f"{{{{{label}}}}}" if box.kind == "provider" else f"({label})"
            lines.append(f"    {names[box]}{shape}:::{box.kind}")
        lines.append("  end")
    for arrow in diagram.arrows:
        link = f"==>|{_quoted(', '.join(arrow.rules))}|" if arrow.rules else "-->"
        lines.append(f"  {names[arrow.start]} {link} {names[arrow.end]}")
    if blocking := [str(at) for at, arrow in enumerate(diagram.arrows) if arrow.is_fault]:
        lines.append(f"  linkStyle {','.join(blocking)} stroke:{BLOCKING}")
    for kind in sorted({box.kind for box in diagram.boxes}):
        lines.append(f"  classDef {kind} fill:{FILLS[kind]},stroke:#555555,color:#000000")
    return "\n".join([*lines, ""])


def _quoted(text: str) -> str:
    return '"' + _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", text) + '"'
