"""`graph` for a terminal: each apply, its blocks, and what each of them needs."""

from __future__ import annotations

from collections import defaultdict
from typing import IO

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from tfk8s_doctor.remedy.diagram import Arrow, Box, Diagram
from tfk8s_doctor.report.graph.labels import groups_of, label_of
from tfk8s_doctor.report.page import printable

_STYLES = {
    "kubernetes": "cyan",
    "resource": "",
    "data": "dim",
    "provider": "yellow",
    "module": "green",
}
_UNFOLDED = 1000  # a pipe gets whole addresses, which can be searched for


def show(diagram: Diagram, stream: IO[str]) -> None:
    console = Console(file=stream, width=None if stream.isatty() else _UNFOLDED, highlight=False)
    needs: dict[Box, list[Arrow]] = defaultdict(list)
    for arrow in sorted(diagram.arrows, key=lambda arrow: not arrow.rules):
        needs[arrow.start].append(arrow)
    for group in groups_of(diagram):
        why = f", so that {', and '.join(group.reasons)}" if group.reasons else ""
        tree = Tree(Text.assemble((group.title, "bold"), printable(why)), guide_style="dim")
        for box in group.boxes:
            branch = tree.add(Text(label_of(box), _STYLES[box.kind], overflow="fold"))
            for arrow in needs[box]:
                branch.add(_need(arrow))
        console.print(tree)
        console.line()
    shown = f"{len(diagram.boxes)} shown" if diagram.boxes else "Nothing to show"
    left = f"; --all adds {diagram.omitted} that are unrelated to Kubernetes"
    console.print(Text(f"{shown}{left if diagram.omitted else ''}."))


def _need(arrow: Arrow) -> Text:
    if not arrow.rules:
        return Text(f"needs {label_of(arrow.end)}", "dim", overflow="fold")
    verb, style = ("blocked by", "red") if arrow.is_fault else ("comes after", "")
    return Text(f"{verb} {label_of(arrow.end)} ({', '.join(arrow.rules)})", style, overflow="fold")
