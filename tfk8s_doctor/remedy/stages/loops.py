"""Why no order of applies exists, and which edge to cut."""

from __future__ import annotations

import shlex
from typing import TypeAlias

from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.graph import CALL, Graph
from tfk8s_doctor.plan.moves import Move
from tfk8s_doctor.remedy.stages.blockers import Blockers, gate_of

# Each wanted instance, with the finding in its way. That finding wants the next one.
Circle: TypeAlias = list[tuple[Address, Finding]]


@fast_dataclass
class Loop:
    message: str
    advice: str
    edge: Label | None = None  # the reference that closes it


def circles(blockers: Blockers) -> list[Circle]:
    """Each wanted instance is held up by a finding that wants another: follow that round."""
    found: list[Circle] = []
    seen: set[Address] = set()
    for start in blockers.wanted:
        chain: dict[Address, Finding] = {}
        current: Address | None = start
        while current is not None and current not in seen:
            seen.add(current)
            if (finding := blockers.in_the_way_of(current)) is None:
                break
            chain[current] = finding
            wants = finding.apply_first
            current = next((want for want in wants if not blockers.allow(want)), None)
        if current is not None and current in chain:
            found.append(list(chain.items())[list(chain).index(current) :])
    return found


def explain(graph: Graph, circle: Circle) -> Loop:
    clauses, edges = [], []
    for (target, finding), (following, _) in zip(circle, [*circle[1:], circle[0]], strict=True):
        blocked = finding.address
        needs = "" if blocked == target else f" needs {blocked}, which"
        clauses.append(f"{target}{needs} has to wait until {following} is applied")
        edges += [link for link in graph.path(target.node, gate_of(blocked)) if link[2].span]
    message = f"No order of applies exists: {'; '.join(clauses)}."
    if not edges:
        advice = "Apply one of them another way, or from an earlier root."
        return Loop(message, advice, Label(circle[0][1].primary.span, "closes the loop"))
    start, end, edge = min(edges, key=lambda link: link[2].kind != "depends_on")
    assert edge.span is not None
    start = start.removesuffix(f".{CALL}")
    advice = {
        "depends_on": f"Take {end} out of the depends_on of {start}.",
        "provider": f"Give {start} a provider that does not depend on it.",
    }.get(
        edge.kind, f"Make {start} do without {end}. Even an untaken branch counts as a reference."
    )
    return Loop(message, advice, Label(edge.span, "closes the loop"))


def loop_through_move(move: Move, obstacle: Finding, engine: str) -> Loop:
    command = shlex.join([engine, "state", "mv", str(move.old), str(move.new)])
    return Loop(
        f"No order of applies exists: Terraform refuses -target unless it takes in the move to"
        f" {move.new}, which cannot be planned until {obstacle.apply_first[0]} is applied.",
        f"Make the move first, in a change of its own or with `{command}`.",
        Label(move.span, "closes the loop") if move.span else None,
    )
