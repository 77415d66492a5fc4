"""Why no order of applies exists, and which edge to cut."""

from __future__ import annotations

from dataclasses import dataclass

from tfk8s_doctor.model.address import Address, parse_address
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.plan.graph import CALL, Graph
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.remedy.blockers import Blockers


@dataclass(frozen=True)
class Loop:
    message: str
    advice: str
    edge: Label | None = None  # the reference that closes it


def explain_loops(graph: Graph, blockers: Blockers) -> list[Loop]:
    """Each wanted instance is held up by a finding that wants another: follow that round."""
    loops: list[Loop] = []
    seen: set[Address] = set()
    for start in blockers.wanted:
        chain: list[Address] = []
        current: Address | None = start
        while current is not None and current not in seen:
            seen.add(current)
            chain.append(current)
            finding = blockers.in_the_way_of(current)
            wants = map(parse_address, finding.apply_first if finding else ())
            current = next((want for want in wants if not blockers.allow(want)), None)
        if current in chain:
            loops.append(_loop(graph, blockers, chain[chain.index(current) :]))
    return loops


def _loop(graph: Graph, blockers: Blockers, chain: list[Address]) -> Loop:
    clauses, edges = [], []
    for target, following in zip(chain, [*chain[1:], chain[0]], strict=True):
        finding = blockers.in_the_way_of(target)
        blocked = parse_address(finding.address) if finding else target
        needs = "" if blocked == target else f" needs {blocked}, which"
        clauses.append(f"{target}{needs} has to wait until {following} is applied")
        end = f"{blocked.node}.{CALL}" if blocked.is_module else blocked.node
        edges += [link for link in graph.path(target.node, end) if link[2].span]
    message = f"No order of applies exists: {'; '.join(clauses)}."
    if not edges:
        return Loop(message, "Install one of them another way, or from an earlier root.")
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


def loop_through_move(plan: Plan, end: Address, blockers: Blockers) -> Loop:
    finding = blockers.in_the_way_of(end)
    because = f" because of {finding.address}" if finding else ""
    move = next((move for move in plan.prior.moves if move.new == end), None)
    return Loop(
        f"No order of applies exists: Terraform refuses -target unless it takes in the move to"
        f" {end}, which cannot be planned yet{because}.",
        f"Make the move first, with `{plan.root.engine} state mv`, or in a change of its own.",
        Label(move.span, "closes the loop") if move and move.span else None,
    )
