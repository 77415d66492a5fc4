"""What depends on a cluster's version: a chart's `kubeVersion`, and some checks of the server."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.releases.renderings import Renderings
from tfk8s_doctor.kube.builtin.definitions import NEWEST_RELEASE
from tfk8s_doctor.kube.validation.field import Refusal
from tfk8s_doctor.kube.views.assumed import SUPPORTED_RELEASES
from tfk8s_doctor.kube.views.cluster import ClusterView
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.plan.instance import Instance

# We know a cluster's release, and not its patch.
_PATCHES = (99, 0)
_PRE_RELEASE = lazy_pattern(r"[\d.]+-")
_TAKES_PRE_RELEASES = lazy_pattern(r"\S-\w|!=")


class UnmetVersion(NamedTuple):
    constraint: str
    releases: tuple[str, ...]  # all that the cluster may run, the newest first
    certain: bool
    suffixed: str | None = None  # the cluster's version, where only its suffix is at fault


def _possible_releases(view: ClusterView) -> list[int]:
    """The newest first."""
    stated = re.fullmatch(r"1\.(\d{1,4})", view.version or "")
    supported = [NEWEST_RELEASE - age for age in range(SUPPORTED_RELEASES)]
    return [int(stated[1])] if stated else supported


def is_mostly_accepted(refusal: Refusal, view: ClusterView) -> bool:
    """By the releases that the cluster may run."""
    if refusal.releases is None:
        return False
    possible = _possible_releases(view)
    return 2 * sum(minor in refusal.releases for minor in possible) < len(possible)


def release_doubts(refusal: Refusal, view: ClusterView) -> Iterator[str]:
    if refusal.since and _possible_releases(view)[-1] < refusal.since:
        yield f"a server before Kubernetes 1.{refusal.since} may accept it"
    if refusal.releases and view.version is None:
        yield "the cluster may run a release that accepts it"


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
    constraint = " ".join(constraint.split())
    stated = view.version
    releases = tuple(f"1.{minor}" for minor in _possible_releases(view))
    # A patch that the constraint names may be the one that fits.
    named = re.findall(r"\d+\.\d+\.\d+", constraint)[:8]
    versions = [f"{one}.{patch}" for one in releases for patch in _PATCHES]
    versions += [word for word in named if word.rpartition(".")[0] in releases]
    if all(helm.accepts(constraint, version) is False for version in versions):
        return UnmetVersion(constraint, releases, bool(stated))
    # A newer Helm than the provider's drops the suffix, so the user's cannot be asked.
    if _PRE_RELEASE.match(view.full_version or "") and not _TAKES_PRE_RELEASES.search(constraint):
        return UnmetVersion(constraint, releases, True, view.full_version)
    return None
