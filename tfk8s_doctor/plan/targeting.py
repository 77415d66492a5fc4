"""What an apply with `-target` options takes in."""

from __future__ import annotations

from collections.abc import Iterable

from tfk8s_doctor.model.address import Address
from tfk8s_doctor.plan.graph import CALL, Graph


class Targeting:
    """A dependency brings all its instances, unless some of them are targeted themselves."""

    def __init__(self, graph: Graph, targets: Iterable[Address]) -> None:
        self.targets = tuple(targets)
        self._named = set(self.targets)
        self._blocks = {target.with_key(None) for target in self.targets if target.steps}
        of_each = {target.node: target for target in self.targets}.values()
        self.selected = {name for target in of_each for name in _selected_nodes(graph, target)}
        self.nodes = graph.closure(self.selected)

    def covers(self, address: Address) -> bool:
        """Whether one of the targets selects it."""
        return not self._named.isdisjoint(address.widenings())

    def includes(self, address: Address) -> bool:
        node = address.node
        return self.covers(address) if node in self.selected else node in self.nodes

    def touches(self, address: Address) -> bool:
        """Like `includes`, but an address without a key stands for any of its instances."""
        if address.is_module:
            return f"{address.node}.{CALL}" in self.nodes
        return self.includes(address) or (address in self._blocks and address.node in self.selected)


def _selected_nodes(graph: Graph, target: Address) -> list[str]:
    name = target.node
    if not target.is_module and name in graph.nodes:
        return [name]
    if target.is_module and name in graph.nodes:
        return graph.inside(name)
    # Something inside a module that we cannot read stands for all of that module.
    while target.steps and target.node not in graph.nodes:
        target = target.parent
    return [target.node] if target.steps and graph.nodes[target.node].owner.unread else []
