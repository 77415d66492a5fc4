"""The Kubernetes release that a root asks for, where it creates its own cluster."""

from tfk8s_doctor.lang.values import Null, String
from tfk8s_doctor.model.versions import parse_version
from tfk8s_doctor.plan.absent import VERSION_ARGUMENTS, AbsentModule
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.plan import Plan


def clusters_older_than(plan: Plan, release: str) -> list[Instance]:
    """Those that are pinned to an earlier release, or to one that we cannot see."""
    modules = (m for m in plan.absent_modules() if isinstance(m, AbsentModule) and m.entry)
    clusters = [
        *plan.instances(plan.world.catalog.is_cluster),
        *(module for module in modules if module.entry and module.entry.creates_cluster),
    ]
    return [cluster for cluster in clusters if _may_be_older(cluster, release)]


def _may_be_older(cluster: Instance, release: str) -> bool:
    # On a module call, `version` is the module's own.
    names = VERSION_ARGUMENTS + (() if isinstance(cluster, AbsentModule) else ("version",))
    for value in map(cluster.argument, names):
        if isinstance(value, String):
            pinned, limit = parse_version(value.text), parse_version(release)
            return bool(pinned and limit and pinned < limit)
        if not isinstance(value, Null):
            return True
    return False
