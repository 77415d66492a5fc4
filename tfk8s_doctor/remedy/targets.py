"""The targets of one stage."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from tfk8s_doctor.model.address import Address
from tfk8s_doctor.plan.absent import AbsentModule
from tfk8s_doctor.plan.graph import Node
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.wiring import passed_providers, resolve, wire_of
from tfk8s_doctor.remedy.blockers import Blockers

_CLOUD_MODULE = re.compile(r"/(aws|google|azurerm|digitalocean|oci|hcloud)(//|$)")
_KUBERNETES_WORDS = re.compile(r"k8s|kube|helm|addon|argo|flux", re.IGNORECASE)


def beside_cluster(plan: Plan) -> list[Address]:
    """All that needs no Kubernetes provider: a cluster is no use without nodes and network."""
    import networkx as nx

    graph = plan.graph
    users = [name for name, node in graph.nodes.items() if _uses_kubernetes(plan, name, node)]
    layers = nx.bfs_layers(graph.digraph.reverse(copy=False), users) if users else []
    later = {name for layer in layers for name in layer}
    free = [name for name, node in graph.nodes.items() if node.applies and name not in later]
    return [i.target for name in free for i in plan.instances_of(name) if i.is_new or i.pending]


def _uses_kubernetes(plan: Plan, name: str, node: Node) -> bool:
    module = node.owner
    if node.kind in ("resource", "data"):
        return wire_of(module, module.module.resources[node.name]).family is not None
    if not node.applies or module.parent is None:
        return False
    # A module that we cannot read may, unless we know it or it is plainly a cloud's.
    if any(resolve(module.parent, p).family for p in passed_providers(module).values()):
        return True
    entries = (i.entry for i in plan.instances_of(name) if isinstance(i, AbsentModule))
    if any(entry and entry.creates_cluster for entry in entries):
        return False
    source = module.source or ""
    return not _CLOUD_MODULE.search(source) or bool(_KUBERNETES_WORDS.search(source))


def shortened(
    plan: Plan, wanted: list[Address], extra: list[Address], ends: list[Address], blockers: Blockers
) -> list[Address]:
    """A short list that takes in all of these. The `ends` of moves must be named, not implied."""
    everything = list(dict.fromkeys([*wanted, *filter(blockers.allow, extra), *ends]))
    counts = Counter(wider for address in everything for wider in _widenings(address))
    chosen: dict[Address, None] = {}
    for address in everything:
        shared = (wider for wider in _widenings(address) if counts[wider] > 1)
        chosen[next(filter(blockers.allow, shared), address)] = None
    targets = [a for a in chosen if not any(w in chosen for w in _widenings(a) if w != a)]
    graph = plan.graph
    brought = {n for t in targets if t.node in graph.nodes for n in graph.upstream(t.node)}

    def is_implied(target: Address) -> bool:
        if target.node not in brought or any(target.covers(end) for end in ends):
            return False
        # A key would narrow what another target brings in whole.
        keyed = any(step.key is not None for step in target.steps)
        return keyed or not any(target.covers(address) for address in wanted)

    return sorted((target for target in targets if not is_implied(target)), key=str)


def _widenings(address: Address) -> Iterator[Address]:
    """The addresses that cover it, widest first, itself included."""
    for length in range(1, len(address.steps) + 1):
        prefix = Address(address.steps[:length])
        if prefix.key is not None:
            yield prefix.with_key(None)
        yield prefix
