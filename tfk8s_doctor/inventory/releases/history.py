"""The objects that each release had before the change."""

from __future__ import annotations

from tfk8s_doctor.inventory.appliers.helm import rendered_objects
from tfk8s_doctor.inventory.objects.config import ObjectConfig, ObjectOrigin
from tfk8s_doctor.inventory.releases.releases import Releases
from tfk8s_doctor.kube.rendered import Rendering
from tfk8s_doctor.lang.values import Null, String
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.changes import recorded_arguments
from tfk8s_doctor.plan.instance import Arguments
from tfk8s_doctor.plan.plan import Plan


class EarlierObject(NamedTuple):
    config: ObjectConfig
    origin: ObjectOrigin


class ChartHistory:
    def __init__(self, plan: Plan, releases: Releases, previous: Releases | None) -> None:
        """`previous` are the releases of the base revision."""
        self._renderings: dict[Address, tuple[Arguments, Rendering]] = {}
        for address, entry in plan.prior.entries.items():
            if address.resource_type == "helm_release":
                recorded = recorded_arguments(entry)
                if previous or _is_chart_as_applied(releases, recorded):
                    rendering = (previous or releases).renderings.of(recorded)
                    self._renderings[address] = recorded, rendering
        # Those that it surely had, by the release's address once `moved` has been followed.
        self.objects = {
            address: list(map(EarlierObject._make, rendered_objects(*rendered)))
            for address, rendered in self._renderings.items()
        }
        self._by_name = {
            (address, one.config.identity(None)): one.config
            for address, objects in self.objects.items()
            for one in objects
        }

    def is_whole(self, release: Address) -> bool:
        """Whether it had no objects but those."""
        return release in self._renderings and self._renderings[release][1].unseen is None

    def before(self, release: Address, config: ObjectConfig) -> ObjectConfig | None:
        return self._by_name.get((release, config.identity(None)))


def _is_chart_as_applied(releases: Releases, recorded: Arguments) -> bool:
    """A state names the chart and its version. The files hold only today's."""
    version = recorded("version")
    if not isinstance(version, String) or not isinstance(recorded("set_wo_revision"), Null):
        return False
    at_hand = releases.renderings.metadata(recorded).get("version")
    return str(at_hand).removeprefix("v") == version.text.removeprefix("v")
