"""A root's applies as a Mermaid flowchart: what each one makes, and what that unblocks."""

from __future__ import annotations

import re

from tfk8s_doctor.engine.result import RootResult
from tfk8s_doctor.model.address import parse_address
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.report.check.wording import shortened
from tfk8s_doctor.report.page import printable

# Mermaid refuses a graph of more than 500 edges or 50,000 characters, and nobody could read one.
MOST_STAGES = 12
_MOST_NODES_IN_STAGE = 6
_LONGEST_LABEL = 80
_NOT_PLAIN = re.compile(r"[^A-Za-z0-9 .,-]")


def stage_graph(root: RootResult) -> list[str]:
    stages = [list(stage.targets) for stage in root.sequence.stages]
    waits = [
        (target, _without_keys(finding.address))
        for finding in root.findings
        if finding.severity != "note"
        for target in finding.apply_first
    ]
    targeted = [target for stage in stages for target in stage]
    stages.append([*dict.fromkeys(w for _, w in waits if _holder(w, targeted) is None)])
    lines, names = ["flowchart LR"], dict[str, str]()
    for number, addresses in enumerate(stages, 1):
        last = number == len(stages)
        title = f"{number}. {'apply the rest' if last else 'apply with -target'}"
        shown = addresses[:_MOST_NODES_IN_STAGE]
        lines.append(f'  subgraph stage{number}["{title}"]')
        for position, address in enumerate(shown):
            names.setdefault(address, name := f"n{number}_{position}")
            lines.append(f'    {name}["{_label(address)}"]')
        if more := len(addresses) - len(shown):
            lines.append(f'    more{number}["and {more} more"]')
        elif not shown:
            lines.append(f'    more{number}["all that is left"]')
        lines.append("  end")
    lines += [f"  stage{number} ==> stage{number + 1}" for number in range(1, len(stages))]
    ends = ((_holder(a, list(names)), _holder(b, list(names))) for a, b in dict.fromkeys(waits))
    edges = dict.fromkeys((a, b) for a, b in ends if a and b and a != b)
    return [*lines, *(f"  {names[a]} -.-> {names[b]}" for a, b in list(edges)[:100])]


def _holder(address: str, among: list[str]) -> str | None:
    """The node that stands for this address: itself, its module, or an instance of it."""
    if address in among:
        return address
    inside = (other for other in among if address.startswith((f"{other}.", f"{other}[")))
    return next(inside, None) or next((o for o in among if o.startswith(f"{address}[")), None)


def _without_keys(address: str) -> str:
    try:
        return parse_address(address).node
    except InputError:
        return address


def _label(text: str) -> str:
    plain = shortened(printable(text), _LONGEST_LABEL)
    return _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", plain)
