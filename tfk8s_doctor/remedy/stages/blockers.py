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
        for address, why in obstacles:
            self.by_node[gate_of(address)].append((address, why))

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
            blocked = (why for n in nodes for a, why in self.by_node[n] if targeting.touches(a))
            self._answers[target] = next(blocked, None)
        return self._answers[target]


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
