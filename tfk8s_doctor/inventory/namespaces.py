"""Who creates the namespace that an object goes into."""

from __future__ import annotations

from typing import NamedTuple

from tfk8s_doctor.inventory.kinds import Kinds
from tfk8s_doctor.inventory.neighbours import Foreign, Neighbours
from tfk8s_doctor.inventory.object_config import ObjectConfig
from tfk8s_doctor.inventory.objects import KubeObject
from tfk8s_doctor.inventory.providers import Provider, Providers
from tfk8s_doctor.kube.cluster import Absent, CannotTell, ExistingObject, TakenAsPresent
from tfk8s_doctor.kube.objects import NAMESPACE, ObjectRef
from tfk8s_doctor.lang.values import NULL, Opaque, String, Value

_OPAQUE_NAME = CannotTell("its name is opaque", asked=False)


class Placement(NamedTuple):
    """An object's namespace."""

    name: Value
    seen: ExistingObject | Absent | CannotTell
    creators: list[KubeObject]
    elsewhere: Foreign[KubeObject] | None = None  # another root's creator, if this root has none

    @property
    def answer(self) -> ExistingObject | Absent | CannotTell:
        """The other root is taken to be applied first."""
        is_coming = self.elsewhere and not isinstance(self.seen, ExistingObject)
        return TakenAsPresent() if is_coming else self.seen

    @property
    def is_new(self) -> bool:
        """Whether this run is the one that creates it."""
        if isinstance(self.answer, ExistingObject) or not self.creators:
            return False
        return all(creator.resource.is_new for creator in self.creators)


class Namespaces:
    def __init__(
        self, objects: list[KubeObject], providers: Providers, kinds: Kinds, neighbours: Neighbours
    ) -> None:
        self._neighbours = neighbours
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
        ref = namespace_ref(name)
        answer = obj.provider.view.object(ref) if ref else _OPAQUE_NAME
        creators = self.creators.get((self._providers.cluster_of(obj.provider), name), [])
        possible = [item for item in creators if not item.resource.excludes(obj.resource)]
        namespace = ObjectConfig(NAMESPACE, name, NULL)
        others = [] if possible else self._neighbours.named_like(obj, namespace)
        # A release makes its namespace only if nothing else has.
        other = min(others, key=lambda one: one.item.origin.source != "block", default=None)
        return Placement(name, answer, possible, other)


def namespace_ref(name: Value) -> ObjectRef | None:
    known = isinstance(name, String) and name.text and not name.sensitive
    return ObjectRef(NAMESPACE, None, name.text) if known and isinstance(name, String) else None
