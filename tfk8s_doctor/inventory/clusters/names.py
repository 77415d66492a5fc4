"""What in a provider's settings names a cluster, and whether two providers mean the same one."""

from __future__ import annotations

import os
from collections.abc import Hashable

from tfk8s_doctor.inventory.clusters.provider import KUBECONFIG_SETTINGS, Provider
from tfk8s_doctor.lang.values import NULL, Seq, String, Unknown, Value
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern

LOCATING_SETTINGS = ("host", "config_context_cluster", "config_context", *KUBECONFIG_SETTINGS)
# Each machine has its own cluster by these names.
_LOCAL_HOST = lazy_pattern(r"localhost|127\.\d|0\.0\.0\.0|\[::1\]|kubernetes\.default|host\.docker")
_LOCAL_CONTEXT = lazy_pattern(
    r"default|minikube|docker-(for-)?desktop|rancher-desktop|microk8s|orbstack|colima|kind-kind"
    r"|k3d-k3s-default|kubernetes-admin@(kubernetes|cluster\.local)|admin@talos-default"
)


class ClusterName(NamedTuple):
    key: Hashable  # equal for two providers that reach one cluster
    doubt: str | None = None
    is_weak: bool = False  # it proves nothing by itself


def reach_one_cluster(one: Provider, other: Provider, *, are_the_only: bool = False) -> bool:
    """For two providers on one machine. Across roots, the same names are weighed with doubts.

    `are_the_only`: each is the only configuration of its provider in their root.
    """
    if one.view.identity and other.view.identity:
        return one.view.identity == other.view.identity
    names = cluster_name(one, None), cluster_name(other, None)
    if names[0] and names[0] == names[1]:
        return True
    mine, theirs = _location(one), _location(other)
    if mine == theirs and (mine or one.alias == other.alias):
        return True
    if one.config.type == other.config.type:
        return False
    for name in mine.keys() & theirs.keys() - {*KUBECONFIG_SETTINGS}:
        both_known = isinstance(mine[name], String) and isinstance(theirs[name], String)
        if both_known and mine[name] != theirs[name]:
            return False
    # Two providers of different types that stand side by side are meant for one cluster.
    is_beside = (one.config.alias, one.key) == (other.config.alias, other.key)
    return are_the_only or (is_beside and one.config.owner is other.config.owner)


def _location(provider: Provider) -> dict[str, Hashable]:
    return {
        name: tuple(o.subject for o in value.origins) if isinstance(value, Unknown) else value
        for name, value in provider.connection.items()
        if name in LOCATING_SETTINGS
    }


def cluster_name(provider: Provider, context: str | None) -> ClusterName | None:
    """From known settings. `context` is the one that the user has chosen for this provider."""
    settings = provider.connection
    if context:
        return _of_context("config_context", context, _kubeconfigs(provider) or ())
    host = settings.get("host", NULL)
    if host not in (NULL, String("")):
        if not isinstance(host, String):
            return None
        address = host.text.lower().removeprefix("https://").rstrip("/").removesuffix(":443")
        doubt = "any machine may have its own cluster at that host"
        return ClusterName(("host", address), doubt if _LOCAL_HOST.search(address) else None)
    files = _kubeconfigs(provider)
    for setting in ("config_context_cluster", "config_context"):
        name = settings.get(setting, NULL)
        if name not in (NULL, String("")):
            if isinstance(name, String) and files is not None:
                return _of_context(setting, name.text, files)
            break
    return None


def current_context(provider: Provider) -> ClusterName | None:
    """For a provider that names a kubeconfig, and nothing more."""
    files = _kubeconfigs(provider)
    named = provider.connection.keys() & {*LOCATING_SETTINGS} - {*KUBECONFIG_SETTINGS}
    return ClusterName(("current", files), is_weak=True) if files and not named else None


def _of_context(setting: str, name: str, files: Hashable) -> ClusterName:
    doubt = "any machine may have its own cluster by the name of that context"
    return ClusterName((setting, name, files), doubt if _LOCAL_CONTEXT.fullmatch(name) else None)


def _kubeconfigs(provider: Provider) -> tuple[str, ...] | None:
    """None where we cannot see them."""
    paths: list[Value] = []
    for setting in KUBECONFIG_SETTINGS:
        if (value := provider.connection.get(setting)) is not None:
            paths += value.items if isinstance(value, Seq) else [value]
    if not all(isinstance(path, String) for path in paths):
        return None
    start = provider.scope.plan.root.files.absolute_base
    texts = (os.path.expanduser(p.text) for p in paths if isinstance(p, String))  # noqa: PTH111
    return tuple(os.path.normpath(start / text) for text in texts)
