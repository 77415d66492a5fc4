"""What goes into a stage together with a new cluster."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.inventory.clusters.nodes import uses_kubernetes
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.targeting import Targeting

# A rule between two security groups is of use only once both are there.
_PEERS = ("source_security_group_id", "referenced_security_group_id")
_MENTIONS = ("description", "name", "tags", "count", "cidr_blocks", "cidr_ipv4")  # attach nothing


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


def beside_cluster(inventory: Inventory) -> list[Address]:
    """What a new cluster needs to run pods, although its provider does not wait for it."""
    from tfk8s_doctor.kube.catalog.foundations import role_of

    plan, graph, providers = inventory.plan, inventory.plan.graph, inventory.providers.in_use
    pending = [provider.config.node for provider in providers if provider.config.block]
    for awaited in filter(None, (provider.awaited_kubeconfig for provider in providers)):
        pending += (writer.node for writer in awaited.writers)
    attached: dict[str, list[str]] = {}  # wiring, by what it refers to
    ends: dict[str, tuple[set[str], set[str]]] = {}
    for name in without_kubernetes(plan):
        node = graph.nodes[name]
        if node.kind == "module":
            role = role_of(node.owner.source or "", "modules")
        else:
            role = role_of(node.name.partition(".")[0], "resources")
        role = "part" if role_of(node.name.rpartition(".")[2], "modules") == "part" else role
        if role == "part":
            pending.append(name)
        if role == "wiring":
            ends[name] = anchors, peers = _ends_of(graph, name)
            for other in anchors | peers:
                attached.setdefault(other, []).append(name)
    needed: set[str] = set()
    while pending:
        if (name := pending.pop()) not in needed:
            needed.add(name)
            pending += graph.edges(name)
            for wiring in attached.get(name, ()):
                anchors, peers = ends[wiring]
                pending += [wiring] if anchors & needed and peers <= needed else []
    added = (name for name in sorted(needed) if graph.nodes[name].applies)
    return [i.target for name in added for i in plan.instances_of(name) if i.is_new or i.pending]


def _ends_of(graph: Graph, name: str) -> tuple[set[str], set[str]]:
    """The resources that wiring is attached to, and the peers that it also needs."""
    node = graph.nodes[name]
    block = node.owner.module.resources[node.name] if node.kind == "resource" else node.owner.call
    anchors: list[str] = []
    peers: list[str] = []
    for key, attribute in block.body.attributes.items() if block else ():
        module = node.owner if node.kind == "resource" else node.owner.parent
        if module and key not in _MENTIONS:
            (peers if key in _PEERS else anchors).extend(
                graph.referred_to(module, attribute.expression)
            )
    for inner in block.body.blocks if block and node.kind == "resource" else ():
        edges = graph.edges(name).items()
        anchors += (other for other, edge in edges if edge.span and inner.span.contains(edge.span))
    return set(_resources_behind(graph, anchors)), set(_resources_behind(graph, peers))


def _resources_behind(graph: Graph, pending: list[str]) -> Iterator[str]:
    seen: set[str] = set()
    while pending:
        if (other := pending.pop()) in seen:
            continue
        seen.add(other)
        if graph.nodes[other].applies:
            yield other
        else:
            is_module = graph.nodes[other].kind == "module"
            edges = graph.edges(other).items()
            pending += (n for n, edge in edges if is_module or edge.kind == "reference")
