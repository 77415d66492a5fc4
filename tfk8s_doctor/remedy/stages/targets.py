"""The targets of one stage."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.kubernetes_nodes import uses_kubernetes
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.targeting import Targeting


def creates_cluster(inventory: Inventory, targeting: Targeting) -> bool:
    """Whether it applies something that a provider's connection is waiting for."""
    plan = inventory.plan
    waiting = (p for p in inventory.providers.in_use if p.unknown_settings or p.awaited_kubeconfig)
    for provider in waiting:
        awaited = provider.awaited_kubeconfig
        sources = [writer.node for writer in awaited.writers] if awaited else []
        if provider.config.node in plan.graph.nodes:
            sources += plan.graph.nearest_resources(provider.config.node)
        if targeting.nodes.intersection(sources):
            return True
    return False


def without_kubernetes(plan: Plan) -> list[str]:
    """The resources, and the unread modules, that need no Kubernetes provider."""
    graph = plan.graph
    users = [name for name, node in graph.nodes.items() if uses_kubernetes(plan, name, node)]
    later = graph.dependents(users)
    return [name for name, node in graph.nodes.items() if node.applies and name not in later]


def beside_cluster(plan: Plan, stage: Iterable[str]) -> list[Address]:
    """What the cluster in a stage needs to run pods, although its provider does not wait for it."""
    from tfk8s_doctor.kube.catalog.foundations import role_of

    graph, pending = plan.graph, list(stage)
    attached: dict[str, list[str]] = {}  # wiring, by what it refers to
    for name in without_kubernetes(plan):
        node = graph.nodes[name]
        if node.kind == "module":
            role = role_of(node.owner.source or "", "modules")
        else:
            role = role_of(node.name.partition(".")[0], "resources")
        role = "part" if role_of(node.name.rpartition(".")[2], "modules") == "part" else role
        if role == "part":
            pending.append(name)
        for other in graph.nearest_resources(name) if role == "wiring" else ():
            attached.setdefault(other, []).append(name)
    needed: set[str] = set()
    while pending:
        if (name := pending.pop()) not in needed:
            needed.add(name)
            pending += [*graph.edges(name), *attached.get(name, ())]
    added = (name for name in sorted(needed.difference(stage)) if graph.nodes[name].applies)
    return [i.target for name in added for i in plan.instances_of(name) if i.is_new or i.pending]


def shortened(
    plan: Plan, wanted: list[Address], ends: list[Address], can_go: Callable[[Address], bool]
) -> list[Address]:
    """A short list that takes in all of these. The `ends` of moves must be named, not implied."""
    graph = plan.graph
    chosen = {next(filter(can_go, _widenings(address)), address) for address in (*wanted, *ends)}
    needs = {node: _needed_outside(graph, node) for node in {target.node for target in chosen}}
    brought = set().union(*needs.values())
    named = {wider for end in ends for wider in _widenings(end)}
    # A block that needs itself would be left to bring itself.
    targets = {t for t in chosen if t in named or t.node not in brought or t.node in needs[t.node]}
    targets |= _unnarrowed(plan, targets, brought)
    widest = (t for t in targets if not any(w in targets for w in _widenings(t) if w != t))
    return sorted(widest, key=str)


def _needed_outside(graph: Graph, name: str) -> frozenset[str]:
    """What a target on this node brings whole, whatever its keys."""
    if name not in graph.nodes:
        return frozenset()
    return frozenset(other for other in graph.upstream(name) if not other.startswith(f"{name}."))


def _unnarrowed(plan: Plan, targets: set[Address], brought: set[str]) -> set[Address]:
    """A key narrows its block even for what depends on all of it, so name the rest too."""
    keyed = [t.node for t in targets if any(step.key is not None for step in t.steps)]
    inside = tuple({f"{node}." for node in keyed})
    narrowed = (n for n in brought if f"{n}.".startswith(inside) and plan.graph.nodes[n].applies)
    return {
        instance.target if instance.target.is_module else instance.target.with_key(None)
        for name in narrowed
        for instance in plan.instances_of(name)
    }


def _widenings(address: Address) -> Iterator[Address]:
    """The addresses that cover it, widest first, itself included."""
    for length in range(1, len(address.steps) + 1):
        prefix = Address(address.steps[:length])
        if prefix.key is not None:
            yield prefix.with_key(None)
        yield prefix
