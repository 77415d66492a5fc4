"""The depends_on that ends a race, where it closes no loop and causes no deadlock."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate, product

from tfk8s_doctor.analysis.waits.requirements import requirements_of
from tfk8s_doctor.config.module import is_proxy
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.rules.shared.block_edits import siblings_of, with_dependency


def with_order(inventory: Inventory, finding: Finding, first: Instance) -> Finding:
    """Advises making the finding's resource wait for `first`."""
    graph, node = inventory.plan.graph, finding.address.node
    waiter, awaited, above = siblings_of(node, first.node)
    if waiter == awaited:
        advice = f"Instances of one block cannot wait for each other: give {first.address} its own."
        return replace(finding, advice=advice)
    is_plain = (above + waiter, above + awaited) == (node, first.node)
    hangs = (
        _is_awaited_by(inventory, node, first)
        if is_plain
        else may_hang(inventory, node, first.node)
    )
    if hangs and is_plain:
        advice = f"Give it a resource of its own: {first.node} needs another object of {node}."
        return replace(finding, advice=advice, apply_first=())
    if hangs or _closes_loop(graph, above + waiter, above + awaited):
        advice = (
            f"Make it wait for {first.node} alone, through an output if need be."
            f" Do not make {waiter} wait for {awaited}, which may need it."
        )
        return replace(finding, advice=advice)
    block = able_to_wait(graph, above + waiter, above + awaited)
    return replace(
        finding,
        advice=f"Add this to {waiter}:",
        replacement=f"depends_on = [{awaited}]",
        edits=with_dependency(block, awaited) if block else (),
    )


def may_hang(inventory: Inventory, node: str, other: str) -> bool:
    """With a depends_on between the blocks around two nodes, all of one waits for all the other."""
    waiter, awaited, above = siblings_of(node, other)
    block, by_block = inventory.plan.graph.nodes[above + awaited], _by_block(inventory)
    if block.kind == "module" and any(inner.unread for inner in block.owner.walk()):
        return True
    pairs = product(by_block[above + awaited], by_block[above + waiter])
    return any(requirements_of(inventory).may_wait_for(*pair) for pair in pairs)


def able_to_wait(graph: Graph, waiter: str, awaited: str) -> Block | None:
    """depends_on defers a module's data sources, and is refused if it configures a provider."""
    if _closes_loop(graph, waiter, awaited):
        return None
    node = graph.nodes[waiter]
    if node.kind == "resource":
        return node.owner.module.resources[node.name]
    for inner in node.owner.walk():
        reads = any(name.startswith("data.") for name in inner.module.resources)
        if inner.unread or reads or not all(map(is_proxy, inner.module.providers.values())):
            return None
    return node.owner.call


def _is_awaited_by(inventory: Inventory, node: str, first: Instance) -> bool:
    chains = requirements_of(inventory).chains
    needs = (c[-1] for obj in inventory.brought_by(first.address) for c in chains(obj))
    return any(maker.resource.node == node for need in needs for maker in need.makers)


def _closes_loop(graph: Graph, waiter: str, awaited: str) -> bool:
    return any(f"{name}.".startswith(f"{waiter}.") for name in graph.upstream(awaited))


@per_inventory
def _by_block(inventory: Inventory) -> Mapping[str, list[KubeObject]]:
    """An object for each resource and kind, under that resource and each module around it."""
    found: dict[str, list[KubeObject]] = defaultdict(list)
    for obj in {(one.resource.node, one.gvk): one for one in inventory.declared}.values():
        for block in accumulate((step.name for step in obj.address.steps), "{}.{}".format):
            found[block].append(obj)
    return found
