"""What cannot be applied yet, and what must come before it."""

from __future__ import annotations

from collections import defaultdict

from tfk8s_doctor.model.address import Address, parse_address
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.plan.graph import CALL, Graph
from tfk8s_doctor.plan.targeting import Targeting


class Blockers:
    """The findings that an order of applies cures. The others need an edit, in any order."""

    def __init__(self, graph: Graph, findings: list[Finding]) -> None:
        self._graph = graph
        self._by_node: dict[str, list[tuple[Address, Finding]]] = defaultdict(list)
        self._answers: dict[Address, Finding | None] = {}
        self.wanted: dict[Address, Finding] = {}
        for finding in findings:
            if finding.severity != "note" and finding.apply_first:
                address = parse_address(finding.address)
                node = f"{address.node}.{CALL}" if address.is_module else address.node
                self._by_node[node].append((address, finding))
                for first in finding.apply_first:
                    self.wanted.setdefault(parse_address(first), finding)

    def allow(self, target: Address) -> bool:
        return self.in_the_way_of(target) is None

    def in_the_way_of(self, target: Address) -> Finding | None:
        """A finding on the target, or on something that `-target` would take in with it."""
        if target not in self._answers:
            targeting = Targeting(self._graph, [target])
            nodes = sorted(targeting.nodes & self._by_node.keys())
            blocked = (f for n in nodes for a, f in self._by_node[n] if targeting.touches(a))
            self._answers[target] = next(blocked, None)
        return self._answers[target]
