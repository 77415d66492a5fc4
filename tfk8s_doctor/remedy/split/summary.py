"""The result of a split, as plain data for the reports."""

from __future__ import annotations

from collections import defaultdict

from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.model.address import Step
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.findings import Label, Prerequisite
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.graph import CALL
from tfk8s_doctor.remedy.split.blueprint import Blueprint
from tfk8s_doctor.remedy.split.layering import Layering

# The name of the layer that is waited for, and what it gives. The first name wins.
_NEEDS: dict[Prerequisite, tuple[str, str]] = {
    "cluster": ("cluster", "the cluster that comes from {}"),
    "crd": ("crds", "a CRD that comes from {}"),
    "namespace": ("namespaces", "a namespace that comes from {}"),
}
_VALUES = ("base", "values that are known only after applying {}")


@fast_dataclass
class Crossing:
    value: str
    source: str  # a layer
    output: str
    sensitive: bool


@fast_dataclass
class Layer:
    name: str
    holds: tuple[str, ...]
    providers: tuple[str, ...]
    reasons: tuple[str, ...]  # why it is no earlier
    reads: tuple[Crossing, ...]
    wait_for: tuple[str, ...]  # what may arrive some time after the layer before it is applied
    state: str | None = None


@fast_dataclass
class Obstacle:
    message: str
    where: Label | None = None


@fast_dataclass
class Split:
    layers: tuple[Layer, ...] = ()
    notes: tuple[str, ...] = ()
    obstacles: tuple[Obstacle, ...] = ()  # with any, nothing is written
    has_state: bool | None = False  # None: there is a remote one that we have not seen
    doubts: tuple[str, ...] = ()  # why the layers may fail all the same


def layer_names(layering: Layering) -> list[str]:
    given: dict[int, set[str]] = defaultdict(set)
    for wait in layering.waits:
        given[layering.level(wait.first, wait.first_key)].add(wait.prerequisite)
    words = [
        next((need for what, need in _NEEDS.items() if what in given[layer]), _VALUES)[0]
        for layer in range(layering.count - 1)
    ]
    width = max(2, len(str(layering.count)))
    return [f"{at:0{width}}-{word}" for at, word in enumerate([*words, "workloads"], 1)]


def describe(blueprint: Blueprint, layer: int) -> Layer:
    layering, names = blueprint.layering, blueprint.names
    graph = layering.graph
    waits = [
        wait
        for wait in layering.waits
        if layering.level(wait.waiter, wait.waiter_key) == layer
        and layering.level(wait.first, wait.first_key) == layer - 1
    ]
    groups: dict[str, tuple[dict[str, None], dict[str, None]]] = defaultdict(lambda: ({}, {}))
    for wait in waits:
        waiters, firsts = groups[_NEEDS.get(wait.prerequisite, _VALUES)[1]]
        waiters[wait.waiter.removesuffix(f".{CALL}")] = None
        key = wait.first_key if wait.first in layering.keys else None
        firsts[str(Step(wait.first, key))] = None
    reasons = [
        f"{listed(list(waiters), 2)} need{'s' * (len(waiters) == 1)}"
        f" {need.format(listed(list(firsts), 2))}"
        for need, (waiters, firsts) in groups.items()
    ]
    nodes = (graph.nodes.get(holder) for holder in blueprint.contents[layer].holders)
    return Layer(
        names[layer],
        tuple(_held(blueprint, graph.tree, layer)),
        tuple(sorted(n.owner.prefix + n.name for n in nodes if n and n.kind == "provider")),
        tuple(reasons),
        tuple(
            Crossing(export.subject, names[export.layer], export.name, export.mark.possibly)
            for export in blueprint.bridges.ports[graph.tree, layer].inputs
        ),
        tuple(dict.fromkeys(wait.arrives_late for wait in waits if wait.arrives_late)),
    )


def _held(blueprint: Blueprint, module: ModuleNode, layer: int) -> list[str]:
    layering, held = blueprint.layering, []
    for name, block in module.module.resources.items():
        node = module.prefix + name
        if block.type == "resource" and node in layering.keys:
            held += [str(Step(node, k)) for k, at in layering.keys[node].items() if at == layer]
        elif block.type == "resource" and layering.levels[node] == layer:
            held.append(node)
    for child in module.children.values():
        is_all_here = layering.layers_in(child) == [layer]
        held += [child.name] if is_all_here else _held(blueprint, child, layer)
    return held
