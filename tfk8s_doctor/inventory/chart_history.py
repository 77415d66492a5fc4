"""The objects that each release had before the change."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from tfk8s_doctor.inventory.object_config import ObjectConfig, ObjectOrigin
from tfk8s_doctor.inventory.releases import Releases
from tfk8s_doctor.inventory.styles.helm import rendered_objects
from tfk8s_doctor.kube.rendered import Rendering
from tfk8s_doctor.lang.values import Null, String
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.plan.changes import recorded_arguments
from tfk8s_doctor.plan.instance import Arguments
from tfk8s_doctor.plan.plan import Plan


class EarlierObject(NamedTuple):
    config: ObjectConfig
    origin: ObjectOrigin


class ChartHistory:
    def __init__(self, plan: Plan, releases: Releases, previous: Releases | None) -> None:
        self._plan = plan
        self._releases = releases
        self._previous = previous  # those of the base revision

    @cached_property
    def objects(self) -> Mapping[Address, list[EarlierObject]]:
        """Those that it surely had, by the release's address once `moved` has been followed."""
        return {
            address: list(map(EarlierObject._make, rendered_objects(*rendered)))
            for address, rendered in self._renderings.items()
        }

    def is_whole(self, release: Address) -> bool:
        """Whether it had no objects but those."""
        return release in self._renderings and self._renderings[release][1].unseen is None

    @cached_property
    def _renderings(self) -> dict[Address, tuple[Arguments, Rendering]]:
        renderings, found = (self._previous or self._releases).renderings, {}
        for address, entry in self._plan.prior.entries.items():
            if address.resource_type == "helm_release":
                recorded = recorded_arguments(entry)
                if self._previous or self._is_chart_as_applied(recorded):
                    found[address] = recorded, renderings.of(recorded)
        return found

    def _is_chart_as_applied(self, recorded: Arguments) -> bool:
        """A state names the chart and its version. The files hold only today's."""
        version = recorded("version")
        if not isinstance(version, String) or not isinstance(recorded("set_wo_revision"), Null):
            return False
        at_hand = self._releases.renderings.metadata(recorded).get("version")
        return str(at_hand).removeprefix("v") == version.text.removeprefix("v")

    @cached_property
    def _by_name(self) -> dict[tuple[object, ...], ObjectConfig]:
        return {
            _key(address, one.config): one.config
            for address, objects in self.objects.items()
            for one in objects
        }

    def before(self, release: Address, config: ObjectConfig) -> ObjectConfig | None:
        return self._by_name.get(_key(release, config))


def _key(release: Address, config: ObjectConfig) -> tuple[object, ...]:
    return release, config.identity(None)
