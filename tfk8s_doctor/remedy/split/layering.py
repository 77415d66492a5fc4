"""Gives each block its layer: the earliest in which it can be planned, with modules kept whole."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise

import networkx as nx

from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.inventory.clusters.provider import family_of
from tfk8s_doctor.model.address import Address, Key, quote
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.plan.graph import CALL, Graph
from tfk8s_doctor.plan.moves import address_in, literal_key
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.provider_configs import passed_providers, provider_config_of, resolve
from tfk8s_doctor.remedy.split.refusal import CannotSplit
from tfk8s_doctor.remedy.split.uses import BlockRefs
from tfk8s_doctor.remedy.split.waits import FirstApply, Wait
from tfk8s_doctor.remedy.stages.beside_cluster import without_kubernetes

Link = tuple[str, str]  # the first is in no earlier layer than the second


@fast_dataclass
class Layering:
    graph: Graph
    levels: dict[str, int]  # for each node, the first layer that has all it needs
    # For a `for_each` that is divided, the layer of each key. Any other key is in the last.
    keys: dict[str, dict[str, int]]
    waits: tuple[Wait, ...]  # those that the layers honour
    unmet: tuple[Wait, ...]  # doubtful ones that no layers can
    races: tuple[Wait, ...] = ()  # for which the same layer will do

    @property
    def count(self) -> int:
        return max(self.levels.values(), default=0) + 1

    def level(self, node: str, key: Key = None) -> int:
        return self.keys.get(node, {}).get(str(key), self.levels[node])

    def layers_of(self, node: str) -> list[int]:
        return sorted({self.levels[node], *self.keys.get(node, {}).values()})

    @cached_property
    def _module_layers(self) -> dict[ModuleNode, set[int]]:
        found: dict[ModuleNode, set[int]] = defaultdict(set)
        for name, node in self.graph.nodes.items():
            for module in node.owner.ancestors() if node.applies else ():
                found[module].update(self.layers_of(name))
        return found

    def layers_in(self, module: ModuleNode) -> list[int]:
        """The layers that hold a resource of this module, at any depth."""
        return sorted(self._module_layers.get(module, ()))

    def applied_before(self, layer: int, address: Address) -> bool:
        return self.level(address.node, address.key) < layer


def find_layers(first_apply: FirstApply, uses: BlockRefs) -> Layering:
    """Each layer is planned as it will be, and what turns up only then is taken in too."""
    solver = _Solver(first_apply, uses)
    waits = dict.fromkeys(first_apply.waits())
    while True:
        layering, known = solver.solve(list(waits)), len(waits)
        for layer in range(1, layering.count):
            found = first_apply.waits(partial(layering.applied_before, layer))
            waits |= dict.fromkeys(found)
        if len(waits) == known:
            hidden = (wait for wait in _met_by_chance(first_apply, layering) if wait not in waits)
            return replace(layering, waits=(*layering.waits, *dict.fromkeys(hidden)))


def _met_by_chance(first_apply: FirstApply, layering: Layering) -> Iterator[Wait]:
    """An unknown manifest hides its need of a CRD, which is still worth telling and waiting for."""

    def applied_before(layer: int, address: Address) -> bool:
        return address.node not in first_apply.installers and layering.applied_before(
            layer, address
        )

    for layer in range(1, layering.count) if first_apply.installers else ():
        for wait in first_apply.waits(partial(applied_before, layer)):
            ends = (
                layering.level(wait.first, wait.first_key),
                layering.level(wait.waiter, wait.waiter_key),
            )
            if wait.prerequisite == "crd" and ends[0] < ends[1] == layer:
                yield wait


def is_remote(module: ModuleNode) -> bool:
    return any(inner.call and not inner.is_local for inner in module.ancestors())


class _Solver:
    def __init__(self, first_apply: FirstApply, uses: BlockRefs) -> None:
        self._plan = first_apply.applied
        self._graph = uses.graph
        self._uses = uses
        self._preferred = list(_own_cluster_waits(first_apply.plan, first_apply.kubeconfig_writers))
        self._triggers = {
            (use.target, name): use
            for name, node in self._graph.nodes.items()
            for use in (uses.of(name) if node.kind == "resource" else ())
            if use.role == "replace_triggered_by"
        }
        self._links = [*_links(uses), *self._triggers]
        self._races: list[Wait] = []

    def solve(self, waits: list[Wait]) -> Layering:
        self._races = [wait for wait in waits if wait.same_layer_will_do]
        waits = [wait for wait in waits if not wait.same_layer_will_do]
        if not waits:
            levels = dict.fromkeys(self._graph.nodes, 0)
            return Layering(self._graph, levels, {}, (), (), tuple(self._races))
        waits = [*waits, *self._preferred]
        divided: dict[str, list[str]] = {}
        _, looped = self._attempt(waits, [], divided)
        for wait in looped:
            for name, key in ((wait.waiter, wait.waiter_key), (wait.first, wait.first_key)):
                if isinstance(key, str) and name not in divided and (keys := self._keys_of(name)):
                    divided[name] = keys
        glue: list[Link] = []
        best = self._strictly(waits, glue, divided)
        tried: set[ModuleNode] = set()
        while module := next((m for m in self._straddling(best) if m not in tried), None):
            tried.add(module)
            more = [*glue, *self._glue(module)]
            attempt, looped = self._attempt(list(best.waits), more, divided, best.unmet)
            if is_remote(module):  # copying it would cut it off from its releases
                accepted = all(wait.rule is None for wait in looped)
            else:
                accepted = not looped and attempt.count <= best.count
            if accepted:
                best, glue = attempt, more
        return best

    def _strictly(
        self, waits: list[Wait], glue: list[Link], divided: dict[str, list[str]]
    ) -> Layering:
        """Doubtful waits give way where they would close a loop with certain ones."""
        layering, looped = self._attempt(waits, glue, divided)
        if any(wait.certain for wait in looped):
            doubtful = {wait for wait in looped if not wait.certain}
            kept = [wait for wait in waits if wait not in doubtful]
            layering, looped = self._attempt(kept, glue, divided, doubtful)
            if looped:
                raise self._refusal(looped[0], kept, divided)
        return layering

    def _straddling(self, layering: Layering) -> Iterator[ModuleNode]:
        for module in self._graph.tree.walk():
            layers = layering.layers_in(module)
            if module.parent and layers and layering.levels[module.name] > layers[0]:
                yield module

    def _glue(self, module: ModuleNode) -> Iterator[Link]:
        kinds = ("resource", "module", "output") if is_remote(module) else ("resource", "module")
        for name, node in self._graph.nodes.items():
            if name.startswith(module.prefix) and node.kind in kinds:
                yield name, module.name

    def _keys_of(self, name: str) -> list[str]:
        instances = self._plan.instances_of(name) if self._graph.nodes[name].applies else []
        keys = [instance.address.key for instance in instances]
        if self._graph.nodes[name].kind != "resource" or None in keys:
            return []
        return list(dict.fromkeys(map(str, keys)))

    def _digraph(
        self, waits: list[Wait], glue: list[Link], divided: dict[str, list[str]]
    ) -> nx.DiGraph[str]:
        digraph: nx.DiGraph[str] = nx.DiGraph()
        digraph.add_nodes_from(self._graph.nodes)
        digraph.add_edges_from([*self._links, *glue], step=0)
        for name, keys in divided.items():
            needs = list(digraph.successors(name))
            for part in (_part(name, key, divided) for key in keys):
                digraph.add_edges_from([(name, part), *((part, need) for need in needs)], step=0)
        for wait in self._races:
            digraph.add_edges_from(_ends(wait, divided), step=0)
        for wait in waits:
            digraph.add_edges_from(_ends(wait, divided), step=1)
        return digraph

    def _attempt(
        self,
        waits: list[Wait],
        glue: list[Link],
        divided: dict[str, list[str]],
        unmet: Iterable[Wait] = (),
    ) -> tuple[Layering, list[Wait]]:
        """The layers, and the waits that they ignore since each is part of a loop."""
        digraph = self._digraph(waits, glue, divided)
        groups = nx.condensation(digraph)
        group_of: dict[str, int] = groups.graph["mapping"]
        heights: dict[int, int] = {}
        for group in reversed(list(nx.topological_sort(groups))):
            heights[group] = max(
                (
                    heights[group_of[need]] + data["step"]
                    for name in groups.nodes[group]["members"]
                    for need, data in digraph[name].items()
                    if group_of[need] != group
                ),
                default=0,
            )
        level = {name: heights[group] for name, group in group_of.items()}
        looped = [w for w in waits if any(group_of[a] == group_of[b] for a, b in _ends(w, divided))]
        keys = {n: {k: level[_part(n, k, divided)] for k in own} for n, own in divided.items()}
        broken = set(looped)
        layering = Layering(
            self._graph,
            {name: level[name] for name in self._graph.nodes},
            {name: own for name, own in keys.items() if min(own.values()) < level[name]},
            tuple(wait for wait in waits if wait not in broken),
            tuple(wait for wait in (*unmet, *looped) if wait.rule is not None),
            tuple(self._races),
        )
        return layering, looped

    def _refusal(self, wait: Wait, waits: list[Wait], divided: dict[str, list[str]]) -> CannotSplit:
        waiter, first = _ends(wait, divided)[0]
        shown = waiter.removesuffix(f".{CALL}")
        if waiter == first:
            return CannotSplit(
                f"One instance of {shown} has to wait until another is applied. Only a resource's"
                " own for_each, with keys that we can see, can be divided between layers: give"
                " those that come first a block of their own.",
                wait.span,
            )
        opening = f"No layers exist: {shown} has to wait until {first} is applied"
        path: list[str] = nx.shortest_path(self._digraph(waits, [], divided), first, waiter)
        for link in pairwise(path):
            if use := self._triggers.get(link):
                return CannotSplit(
                    f"{opening}, but replace_triggered_by ties {use.holder} to {use.target} and"
                    " cannot reach into another state. Let a terraform_data that holds the value"
                    " be the trigger.",
                    use.span,
                )
        known = [(a, b) for a, b in pairwise(path) if a in self._graph.nodes]
        edges = [(a, b, e) for a, b in known if (e := self._graph.edges(a).get(b)) and e.span]
        message = f"{opening}, but {first} cannot come before it."
        if not edges:
            return CannotSplit(f"{message} Install one of them another way.", wait.span)
        start, end, edge = min(edges, key=lambda link: link[2].kind != "depends_on")
        start = start.removesuffix(f".{CALL}")
        if edge.kind == "depends_on":
            return CannotSplit(f"{message} Take {end} out of the depends_on of {start}.", edge.span)
        return CannotSplit(f"{message} Make {start} do without {end}.", edge.span)


def _part(name: str, key: Key, divided: dict[str, list[str]]) -> str:
    return f"{name}[{quote(key)}]" if name in divided and isinstance(key, str) else name


def _ends(wait: Wait, divided: dict[str, list[str]]) -> list[Link]:
    first = _part(wait.first, wait.first_key, divided)
    keys = divided.get(wait.waiter, [None]) if wait.waiter_key is None else [wait.waiter_key]
    return [(_part(wait.waiter, key, divided), first) for key in keys]


def _links(uses: BlockRefs) -> Iterator[Link]:
    graph = uses.graph
    for name, node in graph.nodes.items():
        yield from ((name, need) for need in graph.edges(name))
        if node.kind == "variable":  # its validation
            yield from ((name, use.target) for use in uses.of(name) if use.module is node.owner)
        if node.kind == "module" and node.owner.parent:
            configs = (resolve(node.owner.parent, n) for n in passed_providers(node.owner).values())
            yield from ((name, config.node) for config in configs if config.node in graph.nodes)
    for key, (module, block) in uses.unnamed.items():
        needs = [use.target for use in uses.of(key)]
        if block.type == "import" and (to := address_in(block.body.expression("to"), literal_key)):
            if to.node in graph.nodes:
                yield from ((to.node, need) for need in needs)
        elif module.parent:
            yield from ((module.name, need) for need in needs)


def _own_cluster_waits(plan: Plan, writers: dict[str, list[str]]) -> Iterator[Wait]:
    """Helm can be planned beside a new cluster, but not beside one that is being replaced."""
    graph, root = plan.graph, plan.graph.tree
    free = set(without_kubernetes(plan))
    defaults = [resolve(root, name) for name in root.module.providers if "." not in name]
    for name, node in graph.nodes.items():
        configs = []
        if node.kind == "resource":
            configs = [provider_config_of(node.owner, node.owner.module.resources[node.name])]
        elif node.applies and node.owner.parent and name not in free:
            passed = passed_providers(node.owner).values()
            configs = [resolve(node.owner.parent, given) for given in passed] or defaults
        for config in configs:
            if (
                family_of(config)
                and config.node in graph.nodes
                and not graph.needs(config.node, name)
            ):
                for first in (*graph.nearest_resources(config.node), *writers.get(config.node, ())):
                    yield Wait(name, None, first, None, "cluster", None, False)
