"""What cannot be applied yet, and what must come before it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Generic, TypeVar

from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.plan.graph import CALL, Graph
from tfk8s_doctor.plan.targeting import Targeting

Why = TypeVar("Why")


def gate_of(address: Address) -> str:
    """The node without which no part of the address is planned."""
    return f"{address.node}.{CALL}" if address.is_module else address.node


class Obstacles(Generic[Why]):
    """Addresses that a `-target` must keep clear of, each with its reason."""

    def __init__(self, graph: Graph, obstacles: Iterable[tuple[Address, Why]]) -> None:
        self._graph = graph
        self.by_node: dict[str, list[tuple[Address, Why]]] = defaultdict(list)
        self._answers: dict[Address, Why | None] = {}
        self._clear_nodes: set[str] = set()
        # Positions in the lists of `by_node`.
        self._first_at: dict[Address, int] = {}
        self._first_within: dict[tuple[str, Address], int] = {}
        for address, why in obstacles:
            found = self.by_node[gate := gate_of(address)]
            self._first_at.setdefault(address, len(found))
            for wider in address.widenings():
                self._first_within.setdefault((gate, wider), len(found))
            found.append((address, why))

    def allow(self, target: Address) -> bool:
        return self.in_the_way_of(target) is None

    def in_the_way_of(self, target: Address) -> Why | None:
        """An obstacle on the target, or on something that `-target` would take in with it."""
        if not self.by_node or target.node in self._clear_nodes:
            return None
        if target not in self._answers:
            targeting = Targeting(self._graph, [target])
            nodes = sorted(targeting.nodes & self.by_node.keys())
            if not nodes:
                self._clear_nodes.add(target.node)
            near = (pair for node in nodes for pair in self._near(node, target, targeting))
            blocked = (why for address, why in near if targeting.touches(address))
            self._answers[target] = next(blocked, None)
        return self._answers[target]

    def _near(self, node: str, target: Address, targeting: Targeting) -> list[tuple[Address, Why]]:
        """Those of a node's obstacles that may be the first. A key spares most of a large block."""
        found = self.by_node[node]
        if node not in targeting.selected or node.endswith(CALL):
            return found
        firsts = self._first_at.get(target.with_key(None)), self._first_within.get((node, target))
        return [found[at] for at in sorted(at for at in firsts if at is not None)]


class Blockers(Obstacles[Finding]):
    """The findings that an order of applies solves. The others need an edit, in any order."""

    def __init__(self, graph: Graph, findings: list[Finding]) -> None:
        self.findings = [f for f in findings if f.severity != "note" and f.apply_first]
        super().__init__(graph, ((f.address, f) for f in self.findings))
        self.wanted: dict[Address, Finding] = {}
        for finding in self.findings:
            for first in finding.apply_first:
                self.wanted.setdefault(first, finding)


def without_futile_targets(graph: Graph, findings: Iterable[Finding]) -> list[Finding]:
    """A `-target` that takes in the object which it is meant to unblock is no advice."""
    targeting = cache(lambda target: Targeting(graph, [target]))
    return [
        replace(finding, apply_first=())
        if any(targeting(first).touches(finding.address) for first in finding.apply_first)
        else finding
        for finding in findings
    ]
