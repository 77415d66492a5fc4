"""What an apply with `-target` options takes in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from tfk8s_doctor.model.address import Address
from tfk8s_doctor.plan.graph import CALL, Graph


class Targeting:
    """A dependency brings all its instances, unless some of them are targeted themselves."""

    def __init__(self, graph: Graph, targets: Iterable[Address]) -> None:
        self.targets = tuple(targets)
        self._by_node: dict[str, list[Address]] = defaultdict(list)
        for target in self.targets:
            for name in _selected_nodes(graph, target):
                self._by_node[name].append(target)
        self.nodes = graph.closure(self._by_node)

    def includes(self, address: Address) -> bool:
        node = address.node
        if node in self._by_node:
            return any(target.covers(address) for target in self._by_node[node])
        return node in self.nodes

    def touches(self, address: Address) -> bool:
        """Like `includes`, but an address without a key stands for any of its instances."""
        if address.is_module:
            return f"{address.node}.{CALL}" in self.nodes
        return self.includes(address) or any(
            address.covers(target) for target in self._by_node.get(address.node, ())
        )


def _selected_nodes(graph: Graph, target: Address) -> list[str]:
    name = target.node
    if not target.is_module and name in graph.nodes:
        return [name]
    if target.is_module and name in graph.nodes:
        return [name, *(inner for inner in graph.nodes if inner.startswith(name + "."))]
    # Something inside a module that we cannot read stands for all of that module.
    while target.steps and target.node not in graph.nodes:
        target = target.parent
    return [target.node] if target.steps and graph.nodes[target.node].owner.unread else []
