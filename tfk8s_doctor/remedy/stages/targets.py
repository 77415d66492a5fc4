"""The targets of one stage."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from tfk8s_doctor.model.address import Address
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.targeting import Targeting


def mostly_others(graph: Graph, wanted: list[Address], extra: list[Address]) -> set[str]:
    """The modules to name piece by piece, since only a little of each goes with the cluster."""
    taken = Targeting(graph, [*wanted, *extra]).nodes
    counts: Counter[str] = Counter()
    for name, node in graph.nodes.items():
        for module in node.owner.ancestors() if node.applies else ():
            counts[module.name] += 1 if name in taken else -1
    holding = {wider.node for address in wanted for wider in address.widenings()}
    return {name for name, balance in counts.items() if balance < 0} - holding


def shortened(
    plan: Plan, wanted: list[Address], ends: list[Address], can_go: Callable[[Address], bool]
) -> list[Address]:
    """A short list that takes in all of these. The `ends` of moves must be named, not implied."""
    graph = plan.graph
    chosen = {next(filter(can_go, address.widenings()), address) for address in (*wanted, *ends)}
    needs = {node: _needed_outside(graph, node) for node in {target.node for target in chosen}}
    brought = set().union(*needs.values())
    named = {wider for end in ends for wider in end.widenings()}
    # A block that needs itself would be left to bring itself.
    targets = {t for t in chosen if t in named or t.node not in brought or t.node in needs[t.node]}
    targets |= _unnarrowed(plan, targets, brought)
    widest = (t for t in targets if not any(w in targets for w in t.widenings() if w != t))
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
