"""The resource graph as it is drawn: boxes grouped by stage, with the blocking edges marked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import field
from typing import Literal, TypeAlias

from tfk8s_doctor.inventory.clusters.nodes import uses_kubernetes
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.plan.provider_configs import provider_config_of
from tfk8s_doctor.remedy.stages.planner import Sequence, Staging

BoxKind: TypeAlias = Literal["kubernetes", "resource", "data", "provider", "module"]
_UNAPPLIED = ("data", "provider")


@fast_dataclass(order=True)
class Box:
    """A block, those of its instances that one apply takes in, or a module as a whole."""

    stage: int
    label: str
    kind: BoxKind
    node: str = field(default="", compare=False)


@fast_dataclass(order=True)
class Arrow:
    start: Box
    end: Box  # what the start needs
    rules: tuple[str, ...] = ()  # why it needs that in an earlier apply, if it does
    is_fault: bool = False  # a finding says so; an order between roots is none


@fast_dataclass
class Diagram:
    sequence: Sequence
    boxes: tuple[Box, ...]
    arrows: tuple[Arrow, ...]
    omitted: int  # resources, data sources and providers that are unrelated to Kubernetes
    roots: tuple[str, ...] = ()  # the one of each apply, where there are several


def diagram_of(staging: Staging, whole: bool, show: Callable[[str], str]) -> Diagram:
    """`show` masks the secrets in an address."""
    plan = staging.inventories[-1].plan  # which knows the most keys
    graph = plan.graph
    blocking = list(_blocking(staging))
    drawable = {n for n, node in graph.nodes.items() if node.applies or node.kind in _UNAPPLIED}
    kept = drawable if whole else _bearing_on_kubernetes(staging.inventories[-1], drawable)
    kept = kept | {_node_of(end) for start, first, _ in blocking for end in (start, first)}
    boxes = {name: _boxes_of(staging, name, show) for name in kept if name in graph.nodes}
    boxes |= _awaited_modules(graph, boxes)

    def box_for(end: Address | str) -> Box:
        own = boxes[_node_of(end)]
        stage = staging.stage_of(end) if len(own) > 1 and isinstance(end, Address) else -1
        return next((box for box in own if box.stage == stage), own[0])

    rules: dict[tuple[Box, Box], set[str]] = defaultdict(set)
    for start, first, rule in blocking:
        if _node_of(start) in boxes and _node_of(first) in boxes:
            rules[box_for(start), box_for(first)].add(rule)
    if not whole:
        _drop_repeats(rules)
    needs = {name: _nearest(graph, name, boxes.__contains__) for name in boxes}
    pairs = {
        (start, end)
        for name, others in (needs if whole else _without_shortcuts(needs)).items()
        for start in boxes[name]
        for other in others
        for end in boxes[other]
        if end.stage <= start.stage
    }
    arrows = (
        Arrow(*pair, tuple(sorted(rules.get(pair, ()))), pair in rules)
        for pair in pairs | rules.keys()
    )
    drawn = sorted(box for own in boxes.values() for box in own)
    return Diagram(staging.sequence, tuple(drawn), tuple(sorted(arrows)), len(drawable - kept))


def _awaited_modules(graph: Graph, boxes: dict[str, list[Box]]) -> dict[str, list[Box]]:
    """One arrow to a module stands for an arrow to each of its blocks."""
    awaited = {
        other
        for name in graph.closure(boxes)
        for other, edge in graph.edges(name).items()
        if edge.kind != "contains" and graph.nodes[other].kind == "module"
    }
    modules = {}
    for name in awaited - boxes.keys():
        inside = (box for inner in graph.inside(name) for box in boxes.get(inner, ()))
        stages = [box.stage for box in inside if box.kind != "provider"]
        if len(stages) > 1:
            modules[name] = [Box(max(stages), f"all of {name}", "module", name)]
    return modules


def _node_of(end: Address | str) -> str:
    return end.node if isinstance(end, Address) else end


def _blocking(staging: Staging) -> Iterator[tuple[Address | str, Address | str, str]]:
    """What has to wait, for what, and the rule. A provider stands as the name of its node."""
    graph = staging.inventories[0].plan.graph
    for finding in (f for blockers in staging.blockers for f in blockers.findings):
        address = finding.address
        waiter: Address | str = address
        if finding.prerequisite == "cluster" and (node := graph.nodes.get(address.node)):
            waiter = provider_config_of(node.owner, node.owner.module.resources[node.name]).node
            yield address, waiter, finding.rule
        for first in finding.apply_first:
            yield waiter, first, finding.rule


def _drop_repeats(rules: dict[tuple[Box, Box], set[str]]) -> None:
    """No need to say that a provider blocks what is blocked behind another of its objects."""
    providers = {end for _, end in rules if end.kind == "provider"}
    repeats = [
        (start, provider)
        for start, end in rules
        for provider in providers
        if end.stage < start.stage and (end, provider) in rules
    ]
    for pair in repeats:
        rules.pop(pair, None)


def _bearing_on_kubernetes(inventory: Inventory, drawable: set[str]) -> set[str]:
    """What a Kubernetes provider serves, the providers, and what these refer to."""
    plan, graph = inventory.plan, inventory.plan.graph
    users = {name for name in drawable if uses_kubernetes(plan, name, graph.nodes[name])}
    unlisted = {item.address.node for item in inventory.repeated if item.expansion.fault}
    inside_unlisted = tuple(f"{name}." for name in unlisted)
    users = {n for n in users if plan.instances_of(n) or f"{n}.".startswith(inside_unlisted)}
    providers = {p.config.node for p in inventory.providers.in_use if p.config.node in drawable}

    def is_end(name: str) -> bool:
        # Waiting for a whole module says nothing of which of its parts matter.
        return name in drawable or graph.nodes[name].kind == "module"

    near = {other for name in users | providers for other in _nearest(graph, name, is_end)}
    others = {n for n in near & drawable if not uses_kubernetes(plan, n, graph.nodes[n])}
    return users | providers | others


def _nearest(graph: Graph, name: str, is_end: Callable[[str], bool]) -> set[str]:
    reached, pending = {name}, [name]
    while pending:
        fresh = graph.edges(pending.pop()).keys() - reached
        reached |= fresh
        pending += (other for other in fresh if not is_end(other))
    return {other for other in reached if other != name and is_end(other)}


def _without_shortcuts(needs: dict[str, set[str]]) -> dict[str, set[str]]:
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_edges_from((name, other) for name, others in needs.items() for other in others)
    if not nx.is_directed_acyclic_graph(graph):
        return needs
    reduced = nx.transitive_reduction(graph)
    return {name: set(reduced[name]) for name in reduced}


def _boxes_of(staging: Staging, name: str, show: Callable[[str], str]) -> list[Box]:
    plan = staging.inventories[-1].plan
    node = plan.graph.nodes[name]
    kind: BoxKind = "kubernetes" if uses_kubernetes(plan, name, node) else "resource"
    kind = "data" if node.kind == "data" else "provider" if node.kind == "provider" else kind
    targetings = [] if staging.sequence.loops else staging.targetings
    stage = next((at for at, t in enumerate(targetings) if name in t.nodes), len(targetings))
    targets = targetings[stage].targets if stage < len(targetings) else ()
    if not node.applies or all(str(target) == target.node for target in targets):
        return [Box(stage, name, kind, name)]
    by_stage: dict[int, list[Address]] = defaultdict(list)
    for instance in plan.instances_of(name):
        by_stage[staging.stage_of(instance.address)].append(instance.address)
    if len(by_stage) < 2:
        return [Box(stage, name, kind, name)]
    return [
        Box(
            at,
            show(str(part[0])) if len(part) == 1 else f"{name} ({len(part)} instances)",
            kind,
            name,
        )
        for at, part in sorted(by_stage.items())
    ]
