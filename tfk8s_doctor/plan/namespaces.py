"""Who creates the namespace that an object goes into."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from tfk8s_doctor.kube.cluster import Absent, CannotTell, ExistingObject
from tfk8s_doctor.kube.objects import NAMESPACE, ObjectRef
from tfk8s_doctor.lang.values import Opaque, String, Value
from tfk8s_doctor.plan.kinds import Kinds
from tfk8s_doctor.plan.meaning import effective_namespace
from tfk8s_doctor.plan.objects import KubeObject
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.providers import Provider
from tfk8s_doctor.plan.releases import Releases, switch


class Creator(NamedTuple):
    maker: KubeObject
    name: Value
    certain: bool = True  # False where `create_namespace` is opaque


class Placement(NamedTuple):
    """An object's namespace."""

    name: Value
    answer: ExistingObject | Absent | CannotTell
    creators: list[Creator]

    @property
    def is_new(self) -> bool:
        """Whether this run is the one that creates it."""
        if isinstance(self.answer, ExistingObject) or not self.creators:
            return False
        return all(creator.maker.resource.is_new for creator in self.creators)


class Namespaces:
    def __init__(self, plan: Plan, kinds: Kinds, releases: Releases) -> None:
        self._plan = plan
        self._kinds = kinds
        self._releases = releases

    @cached_property
    def creators(self) -> dict[tuple[Provider, Value], list[Creator]]:
        creators = defaultdict(list)
        for found in self._plan.objects:
            for creator in self._made_by(found):
                creators[self._plan.cluster_of(found.provider), creator.name].append(creator)
        return dict(creators)

    def _made_by(self, found: KubeObject) -> list[Creator]:
        if found.gvk == NAMESPACE:
            return [Creator(found, found.meaning.name)]
        if found.flavour != "helm":
            return []
        in_chart = self._releases.contents(found.resource.eventual_argument).namespaces
        made = [Creator(found, String(name)) for name in in_chart]
        flag = switch(found.resource.argument("create_namespace"))
        return (
            made if flag is False else [Creator(found, found.meaning.namespace, bool(flag)), *made]
        )

    def of(self, found: KubeObject) -> Placement | None:
        """None for an object outside namespaces, and where the name is unknown until apply."""
        name = effective_namespace(found.meaning, self._kinds.namespaced(found))
        if not isinstance(name, (String, Opaque)):
            return None
        answer: ExistingObject | Absent | CannotTell = CannotTell("its name is opaque", asked=False)
        if ref := namespace_ref(name):
            answer = found.provider.view.object(ref)
        creators = self.creators.get((self._plan.cluster_of(found.provider), name), [])
        possible = [item for item in creators if not item.maker.resource.excludes(found.resource)]
        return Placement(name, answer, possible)


def namespace_ref(name: Value) -> ObjectRef | None:
    known = isinstance(name, String) and name.text and not name.sensitive
    return ObjectRef(NAMESPACE, None, name.text) if known and isinstance(name, String) else None
