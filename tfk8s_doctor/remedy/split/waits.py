"""Which blocks need an earlier layer, as the rules find on a first apply."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import field, replace
from functools import cached_property

from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.views.cluster import (
    Absent,
    CannotTell,
    ClusterView,
    Questions,
    ServedKind,
    WrappedView,
)
from tfk8s_doctor.model.address import Address, Key
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.findings import Finding, Prerequisite
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.graph import CALL, Graph
from tfk8s_doctor.plan.targeting import Targeting
from tfk8s_doctor.plan.world import World
from tfk8s_doctor.remedy.stages.planner import Check
from tfk8s_doctor.rules import crd_not_awaited, namespace_race, webhook_not_ready

_RACES = (namespace_race.ID, crd_not_awaited.ID, webhook_not_ready.ID)


@fast_dataclass
class Wait:
    """`waiter` can be planned only once `first` is applied. Keys are those of a `for_each`."""

    waiter: str
    waiter_key: Key
    first: str
    first_key: Key
    prerequisite: Prerequisite
    rule: str | None  # None for a wait that no rule reports
    certain: bool
    span: Span | None = field(default=None, compare=False)
    arrives_late: str | None = field(default=None, compare=False)
    same_layer_will_do: bool = False  # a reference is all that is missing


class _EarlierLayers(Targeting):
    def __init__(self, graph: Graph, holds: Callable[[Address], bool]) -> None:
        super().__init__(graph, ())
        self._holds = holds
        self.answers: dict[Address, bool] = {}

    def includes(self, address: Address) -> bool:
        if address not in self.answers:
            self.answers[address] = self._holds(address)
        return self.answers[address]


class _KindsOnly(WrappedView):
    """A real cluster's kinds and schemas, without the objects that this root has put there."""

    def __init__(self, real: ClusterView, empty: ClusterView) -> None:
        super().__init__(empty)
        self._real = real

    def prefetch(self, questions: Questions) -> None:
        self._real.prefetch(Questions(kinds=questions.kinds, schemas=questions.schemas))

    def kind(self, gvk: GroupVersionKind) -> ServedKind | Absent | CannotTell:
        return self._real.kind(gvk)

    def schema(self, gvk: GroupVersionKind) -> KindSchema | CannotTell:
        return self._real.schema(gvk)


class FirstApply:
    """Layers must also work on a rebuild, so the root's own state is set aside.

    A cluster where the root is applied serves the root's CRDs, which hides that they come first.
    Yet only it knows the schemas of other CRDs. So we plan both without it and with it.
    """

    def __init__(self, inventory: Inventory, check: Check, empty: ClusterView, asked: bool) -> None:
        def kinds_only(provider: Provider) -> ClusterView:
            return _KindsOnly(inventory.contents.connect(provider), empty)

        now = inventory.plan.world
        world = World(now.own_catalog, now.environment, fetched_charts=now.fetched_charts)
        self._start = inventory.in_world(world, lambda _: empty)
        self._clusters = [self._start.contents.connect, *([kinds_only] if asked else [])]
        self._check = check
        self._planned: list[tuple[dict[Address, bool], list[Wait]]] = []
        self.plan = self._start.plan
        self._end = self._start.in_world(replace(world, all_applied=True))
        self.applied = self._end.plan

    @property
    def secrets(self) -> set[str]:
        return self._end.secrets.texts

    def waits(self, applied: Callable[[Address], bool] = lambda _: False) -> list[Wait]:
        """A plan is made again only if `applied` differs in something that it has asked."""
        for answers, waits in self._planned:
            if all(applied(address) == answer for address, answer in answers.items()):
                return waits
        graph, earlier = self.plan.graph, _EarlierLayers(self.plan.graph, applied)
        world = self.plan.world.after(earlier)
        findings = (f for c in self._clusters for f in self._check(self._start.in_world(world, c)))
        waits = [wait for f in findings if f.severity != "note" for wait in _waits_in(graph, f)]
        self._planned.append((earlier.answers, waits))
        return waits

    @property
    def kubeconfig_writers(self) -> dict[str, list[str]]:
        """By the provider's node, the blocks that write a file which it names by its path."""
        awaited = ((p.config.node, p.awaited_kubeconfig) for p in self._start.providers.in_use)
        return {node: [writer.node for writer in file.writers] for node, file in awaited if file}

    @cached_property
    def installers(self) -> set[str]:
        """The blocks that install a CRD."""
        return {installer.instance.node for installer in self._start.installers.configured}


def _waits_in(graph: Graph, finding: Finding) -> Iterator[Wait]:
    address = finding.address
    for first in finding.apply_first:
        waiter = f"{address.node}.{CALL}" if address.is_module else address.node
        for name in _meant_by(graph, first, waiter, finding):
            yield Wait(
                waiter,
                address.key,
                name,
                first.key if name == first.node else None,
                finding.prerequisite,
                finding.rule,
                finding.severity == "error",
                finding.primary.span,
                finding.arrives_late,
                finding.rule in _RACES and finding.replacement is not None,
            )


def _meant_by(graph: Graph, first: Address, waiter: str, finding: Finding) -> list[str]:
    """Where its keys are not known, a finding names the module around the resource it means."""
    if graph.nodes[first.node].applies:
        return [first.node]
    inside = [
        n for n, node in graph.nodes.items() if node.applies and n.startswith(f"{first.node}.")
    ]
    spans = {label.span for label in finding.related}
    named = [name for name in inside if graph.nodes[name].span in spans and name != waiter]
    needed = [name for name in inside if name in graph.upstream(waiter)]
    return named or needed or [n for n in inside if n != waiter and not graph.needs(n, waiter)]
