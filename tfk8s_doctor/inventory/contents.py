"""What one root declares and its state holds, worked out on demand. No cluster is asked."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeAlias

from tfk8s_doctor.inventory.appliers import applier_of
from tfk8s_doctor.inventory.clusters.provider import Connect
from tfk8s_doctor.inventory.clusters.providers import Providers
from tfk8s_doctor.inventory.crds.installers import Installers
from tfk8s_doctor.inventory.objects.blocks import Repeated, repeated_blocks
from tfk8s_doctor.inventory.objects.config import ObjectConfig, ObjectOrigin
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, PriorObject
from tfk8s_doctor.inventory.objects.targets import Target, targets_of
from tfk8s_doctor.inventory.releases.history import ChartHistory
from tfk8s_doctor.inventory.releases.releases import Releases
from tfk8s_doctor.inventory.secrets.search import RootSecrets
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.plan.changes import recorded_arguments
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.resources import ResourceInstance

# The objects of the roots that a change deletes, each with its root's name.
Abandoned: TypeAlias = Callable[[], Sequence[tuple[str, KubeObject]]]


class RootContents:
    def __init__(
        self,
        plan: Plan,
        connect: Connect,
        previous: RootContents | None = None,
        abandoned: Abandoned = tuple,
        only: Callable[[str], object] = applier_of,
    ) -> None:
        """`only` says of which resource types the objects are wanted."""
        self._only = only
        self.plan = plan
        self.connect = connect
        self.previous = previous  # those of `plan.world.previous`
        self.abandoned = abandoned
        self.providers = Providers(plan, connect)
        self.releases = Releases(plan)

    @cached_property
    def declared(self) -> list[KubeObject]:
        """The object, or the release, that each resource instance stands for."""
        return list(_declared_objects(self.plan, self.providers, self._only))

    @cached_property
    def objects(self) -> list[KubeObject]:
        """Those, each followed by the objects that it brings."""
        objects = []
        for obj in self.declared:
            further = obj.applier.further_objects(obj.resource, self.releases)
            objects += [obj, *(self._brought_by(obj, config, origin) for config, origin in further)]
        return objects

    def _brought_by(
        self, obj: KubeObject, config: ObjectConfig, origin: ObjectOrigin
    ) -> KubeObject:
        if config.gvk and config.gvk.kind == "Secret":
            for name in ("data", "stringData"):
                self.plan.secrets.remember(dig(config.body, name), secret=True)
        before = self.chart_history.before(obj.address, config)
        return replace(obj, config=config, origin=origin, rendered_before=before)

    @cached_property
    def chart_history(self) -> ChartHistory:
        previous = self.previous.releases if self.previous else None
        return ChartHistory(self.plan, self.releases, previous)

    @cached_property
    def prior_objects(self) -> list[PriorObject]:
        return list(_prior_objects(self.plan))

    @cached_property
    def repeated(self) -> list[Repeated]:
        return list(repeated_blocks(self.plan))

    @cached_property
    def lookups(self) -> list[Instance]:
        """The data sources that read from a cluster."""
        return list(self.plan.instances(lambda name: name.startswith("kubernetes_"), "data"))

    @cached_property
    def targets(self) -> list[Target]:
        """The objects that those read, and that patching resources change."""
        return list(targets_of(self.plan, self.providers, self.lookups))

    @cached_property
    def installers(self) -> Installers:
        previous = self.previous.installers if self.previous else None
        return Installers(self.plan, self.declared, self.releases, previous)

    @cached_property
    def secrets(self) -> RootSecrets:
        return RootSecrets(self.plan, self.declared)


def _declared_objects(
    plan: Plan, providers: Providers, only: Callable[[str], object]
) -> Iterator[KubeObject]:
    # Listed first, so that too many are refused before any is evaluated.
    for resource in list(plan.instances(only)):
        applier, provider = applier_of(resource.type), providers.of(resource)
        if applier and provider and isinstance(resource, ResourceInstance):
            late = applier.reads_at_apply
            config = applier.read(resource.eventual_argument if late else resource.argument)
            if config.gvk is None or config.gvk.kind == "Secret":
                for name in ("data", "stringData"):
                    plan.secrets.remember(dig(config.body, name), secret=True)
            yield KubeObject(resource, applier, provider, config)


def _prior_objects(plan: Plan) -> Iterator[PriorObject]:
    for address, entry in plan.prior.entries.items():
        if applier := applier_of(address.resource_type):
            config = applier.read(recorded_arguments(entry))
            removal = plan.removals.get(address)
            yield PriorObject(address, applier, config, entry.provider_alias, removal)
