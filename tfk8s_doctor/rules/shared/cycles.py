"""The loops in the graph that a Kubernetes or Helm block is on."""

from graphlib import CycleError, TopologicalSorter

from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.rules.shared.blocks import own_blocks

_MOST_CYCLES = 10


@per_inventory
def cycles_of(inventory: Inventory) -> list[list[str]]:
    """Each starts and ends with such a block."""
    graph = inventory.plan.graph
    own = {one.node for one in own_blocks(inventory)}
    # An output of a module that we cannot read may need none of its inputs.
    nodes = sorted(name for name in graph.closure(own) if not graph.nodes[name].owner.unread)
    needs = {name: list(graph.edges(name)) for name in nodes}
    cycles = []
    for _ in range(_MOST_CYCLES):
        try:
            TopologicalSorter(needs).prepare()
        except CycleError as error:
            cycle: list[str] = error.args[1][:0:-1]
        else:
            break
        if first := min(own.intersection(cycle), default=None):
            at = cycle.index(first)
            cycles.append(cycle[at:] + cycle[: at + 1])
        del needs[first or cycle[0]]
    return cycles
