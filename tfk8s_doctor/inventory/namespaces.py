"""Who creates the namespace that an object goes into."""

from __future__ import annotations

from typing import NamedTuple

from tfk8s_doctor.inventory.kinds import Kinds
from tfk8s_doctor.inventory.objects import KubeObject
from tfk8s_doctor.inventory.providers import Provider, Providers
from tfk8s_doctor.kube.cluster import Absent, CannotTell, ExistingObject
from tfk8s_doctor.kube.objects import NAMESPACE, ObjectRef
from tfk8s_doctor.lang.values import Opaque, String, Value


class Placement(NamedTuple):
    """An object's namespace."""

    name: Value
    answer: ExistingObject | Absent | CannotTell
    creators: list[KubeObject]

    @property
    def is_new(self) -> bool:
        """Whether this run is the one that creates it."""
        if isinstance(self.answer, ExistingObject) or not self.creators:
            return False
        return all(creator.resource.is_new for creator in self.creators)


class Namespaces:
    def __init__(self, objects: list[KubeObject], providers: Providers, kinds: Kinds) -> None:
        self._providers = providers
        self._kinds = kinds
        # By the provider that stands for the cluster, and the name.
        self.creators: dict[tuple[Provider, Value], list[KubeObject]] = {}
        for obj in objects:
            if obj.gvk == NAMESPACE:
                key = (providers.cluster_of(obj.provider), obj.config.name)
                self.creators.setdefault(key, []).append(obj)

    def of(self, obj: KubeObject) -> Placement | None:
        """None for an object outside namespaces, and where the name is unknown until apply."""
        name = obj.config.effective_namespace(self._kinds.namespaced(obj))
        if not isinstance(name, (String, Opaque)):
            return None
        answer: ExistingObject | Absent | CannotTell = CannotTell("its name is opaque", asked=False)
        if ref := namespace_ref(name):
            answer = obj.provider.view.object(ref)
        creators = self.creators.get((self._providers.cluster_of(obj.provider), name), [])
        possible = [item for item in creators if not item.resource.excludes(obj.resource)]
        return Placement(name, answer, possible)


def namespace_ref(name: Value) -> ObjectRef | None:
    known = isinstance(name, String) and name.text and not name.sensitive
    return ObjectRef(NAMESPACE, None, name.text) if known and isinstance(name, String) else None
