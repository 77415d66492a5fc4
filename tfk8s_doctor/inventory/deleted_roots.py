"""What the roots that a change deletes have left in their clusters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property

from tfk8s_doctor.inventory.cluster_names import LOCATING_SETTINGS, cluster_name
from tfk8s_doctor.inventory.objects import KubeObject, declared_objects
from tfk8s_doctor.inventory.providers import Provider, Providers
from tfk8s_doctor.kube.assumed import AssumedCluster
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.plan.plan import Plan


class DeletedRoots:
    """Deleting a root's files destroys nothing."""

    def __init__(self, plans: Iterable[tuple[str, Plan]] = ()) -> None:
        self._plans = plans  # read only for a root that creates something

    @cached_property
    def _by_name(self) -> Mapping[Hashable, list[tuple[str, KubeObject]]]:
        by_name: dict[Hashable, list[tuple[str, KubeObject]]] = defaultdict(list)
        for root, plan in self._plans:
            with suppress(InputError):  # then it cannot have been applied
                for obj in declared_objects(plan, Providers(plan, lambda _: AssumedCluster())):
                    by_name[obj.config.identity(False)].append((root, obj))
        return by_name

    def load(self) -> None:
        _ = self._by_name

    def maker_of(self, obj: KubeObject, namespaced: bool | None) -> str | None:
        """The root that made the same object, in what looks like the same cluster."""
        identity = obj.config.identity(namespaced)
        for root, old in self._by_name.get(obj.config.identity(False), ()) if identity else ():
            is_same = old.config.identity(namespaced) == identity
            if is_same and _cluster(old.provider) == _cluster(obj.provider):
                return root
        return None


def _cluster(provider: Provider) -> Hashable:
    named = cluster_name(provider, None)
    return named.key if named else tuple(map(provider.connection.get, LOCATING_SETTINGS))
