"""Whether a chart's `kubeVersion` allows the version of its cluster."""

from __future__ import annotations

import re
from typing import NamedTuple

from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.releases.renderings import Renderings
from tfk8s_doctor.kube.builtin.definitions import NEWEST_RELEASE
from tfk8s_doctor.kube.views.assumed import SUPPORTED_RELEASES
from tfk8s_doctor.kube.views.cluster import ClusterView
from tfk8s_doctor.plan.instance import Instance

# We know a cluster's release, and not its patch.
_PATCHES = (99, 0)


class UnmetVersion(NamedTuple):
    constraint: str
    releases: tuple[str, ...]  # all that the cluster may run, the newest first
    certain: bool


@per_inventory
def unmet_versions(inventory: Inventory) -> dict[Instance, UnmetVersion | None]:
    return {
        obj.resource: _unmet(obj.resource, obj.provider.view, inventory.releases.renderings)
        for obj in inventory.declared
        if obj.applier.is_release and obj.resource.pending
    }


def _unmet(release: Instance, view: ClusterView, renderings: Renderings) -> UnmetVersion | None:
    constraint = renderings.metadata(release.eventual_argument).get("kubeVersion")
    if not isinstance(constraint, str) or not constraint or (helm := renderings.helm) is None:
        return None
    stated = view.version
    supported = (f"1.{NEWEST_RELEASE - age}" for age in range(SUPPORTED_RELEASES))
    releases = (stated,) if stated else tuple(supported)
    # A patch that the constraint names may be the one that fits.
    named = re.findall(r"\d+\.\d+\.\d+", constraint)[:8]
    versions = [f"{one}.{patch}" for one in releases for patch in _PATCHES]
    versions += [word for word in named if word.rpartition(".")[0] in releases]
    if all(helm.accepts(constraint, version) is False for version in versions):
        return UnmetVersion(" ".join(constraint.split()), releases, bool(stated))
    return None
