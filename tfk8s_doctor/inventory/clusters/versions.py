"""The Kubernetes release that a root asks for, where it creates its own cluster."""

from collections.abc import Iterator

from tfk8s_doctor.config.module import literal_text
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.kube.builtin.definitions import OLDEST_RELEASE
from tfk8s_doctor.lang.values import FALSE, Null, String, Value
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.versions import parse_version
from tfk8s_doctor.plan.absent import VERSION_ARGUMENTS, AbsentModule
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.lifecycle import ignored_paths
from tfk8s_doctor.plan.plan import Plan

_MOST_RELEASES = 1000
# With one of these, the cloud moves the cluster on by itself.
_SELF_UPGRADING = """min_master_version release_channel auto_upgrade automatic_upgrade_channel
    automatic_channel_upgrade""".split()


class PinnedRelease(NamedTuple):
    cluster: Address
    minor: int

    @property
    def version(self) -> str:
        is_eks = self.cluster.steps[-1].name.startswith("aws_eks_cluster.")
        return f"1.{self.minor}{'-eks' if is_eks else ''}"


def pinned_release(provider: Provider) -> PinnedRelease | None:
    """Of the one cluster from which the provider's settings come."""
    plan, node = provider.scope.plan, provider.config.node
    if node not in plan.graph.nodes:
        return None
    sources = plan.graph.sources([node])
    if not any(plan.graph.nodes[name].applies for name in sources):
        return None  # without loading the catalog
    clusters = [one for one in _clusters(plan) if one.node in sources]
    if len(clusters) != 1 or _moves_on(cluster := clusters[0]):
        return None
    pinned = next((v for v in _versions(cluster) if not isinstance(v, Null)), None)
    is_plain = isinstance(pinned, String) and not pinned.sensitive
    version = parse_version(pinned.text) if is_plain and isinstance(pinned, String) else None
    is_known = version and version[0] == 1 and OLDEST_RELEASE <= version[1] < _MOST_RELEASES
    return PinnedRelease(cluster.address, version[1]) if version and is_known else None


def clusters_older_than(plan: Plan, release: str) -> list[Instance]:
    """Those that are pinned to an earlier release, or to one that we cannot see."""
    return [cluster for cluster in _clusters(plan) if _may_be_older(cluster, release)]


def _moves_on(cluster: Instance) -> bool:
    if "google" in (literal_text(cluster.block.body.expression("source")) or ""):
        return True  # there kubernetes_version is only a minimum
    ignored = {path[0] if path else "version" for path in ignored_paths(cluster.block)}
    switches = map(cluster.argument, _SELF_UPGRADING)
    return bool(ignored & {"version", *VERSION_ARGUMENTS}) or any(
        not isinstance(one, Null) and one != FALSE for one in switches
    )


def _clusters(plan: Plan) -> list[Instance]:
    modules = (m for m in plan.absent_modules() if isinstance(m, AbsentModule) and m.entry)
    return [
        *plan.instances(plan.world.catalog.is_cluster),
        *(module for module in modules if module.entry and module.entry.creates_cluster),
    ]


def _versions(cluster: Instance) -> Iterator[Value]:
    # On a module call, `version` is the module's own.
    names = VERSION_ARGUMENTS + (() if isinstance(cluster, AbsentModule) else ("version",))
    return map(cluster.argument, names)


def _may_be_older(cluster: Instance, release: str) -> bool:
    for value in _versions(cluster):
        if isinstance(value, String):
            pinned, limit = parse_version(value.text), parse_version(release)
            return bool(pinned and limit and pinned < limit)
        if not isinstance(value, Null):
            return True
    return False
