"""The one index of objects: who declares an object of a cluster, and who has it already."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from tfk8s_doctor.inventory.clusters.names import reach_one_cluster
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.clusters.root_group import GroupedRoot, InCluster, RootGroup
from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.crds.installers import Installer
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, PriorObject
from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.views.cluster import Absent, CannotTell, ClusterView, ExistingObject
from tfk8s_doctor.lang.values import NULL, Value
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
Held = TypeVar("Held", KubeObject, PriorObject)
_NO_NAME = CannotTell("its name is opaque", asked=False)


@fast_dataclass
class InOtherRoot(Generic[T_co]):
    """Something that another root has in the same cluster."""

    member: GroupedRoot
    item: T_co
    doubts: tuple[str, ...]

    @property
    def root(self) -> str:
        return self.member.root


class Owners(NamedTuple):
    """All that is known of one object of one cluster."""

    view: ClusterView | None = None
    ref: ObjectRef | None = None
    declared: Sequence[KubeObject] = ()  # by this root's blocks and charts
    recorded: Sequence[PriorObject] = ()  # in this root's state
    declared_elsewhere: Sequence[InOtherRoot[KubeObject]] = ()
    recorded_elsewhere: Sequence[InOtherRoot[PriorObject]] = ()
    deleted_root: str | None = None  # one that made it, and whose files are gone

    @property
    def in_cluster(self) -> ExistingObject | Absent | CannotTell:
        return self.view.object(self.ref) if self.view and self.ref else _NO_NAME


class _Table(Generic[T]):
    """By kind, then by namespace and name. The caller says whether the namespace counts."""

    def __init__(self, entries: Iterable[tuple[ObjectConfig, T]]) -> None:
        self._by_kind: dict[Hashable, list[tuple[ObjectConfig, T]]] = defaultdict(list)
        self._by_identity: dict[Hashable, dict[Hashable, list[T]]] = {}
        for config, item in entries:
            self._by_kind[config.gvk and (config.gvk.group, config.gvk.kind)].append((config, item))

    def of_kind(self, gvk: GroupVersionKind) -> list[T]:
        return [item for _, item in self._by_kind.get((gvk.group, gvk.kind), ())]

    def get(self, wanted: ObjectConfig, namespaced: bool | None) -> Sequence[T]:
        kind = wanted.gvk and (wanted.gvk.group, wanted.gvk.kind)
        if kind not in self._by_kind:
            return ()
        if (kind, namespaced) not in self._by_identity:
            table = self._by_identity[kind, namespaced] = {}
            for config, item in self._by_kind[kind]:
                table.setdefault(config.identity(namespaced), []).append(item)
        return self._by_identity[kind, namespaced].get(wanted.identity(namespaced), ())


class GroupTables:
    """What the roots of a group hold. It is built once, for all of them."""

    def __init__(self, group: RootGroup) -> None:
        self.group, members = group, group.members
        declared = [(m.exported(obj.config), (m, obj)) for m in members for obj in m.objects]
        self.declared = _Table(declared)
        self.recorded = _Table(
            (m.exported(old.config), (m, old)) for m in members for old in m.contents.prior_objects
        )
        self.by_namespace: dict[Value, set[GroupedRoot]] = defaultdict(set)
        for config, (member, _) in declared:
            self.by_namespace[config.effective_namespace(True)].add(member)
        self.has_removals = any(old.removal for m in members for old in m.contents.prior_objects)
        self.installers = _by_api_group({m: m.contents.installers.configured for m in members})
        self.applied_installers = _by_api_group({m: m.applied_installers for m in members})


def _by_api_group(
    installers: Mapping[GroupedRoot, list[Installer]],
) -> dict[str, list[tuple[GroupedRoot, Installer]]]:
    table: dict[str, list[tuple[GroupedRoot, Installer]]] = defaultdict(list)
    for member, own in installers.items():
        for installer in own:
            table[installer.installation.custom_kind.group].append((member, installer))
    return table


class ObjectIndex:
    """The index as one root sees it. `me` is None if no other root shares its clusters."""

    def __init__(self, contents: RootContents, tables: GroupTables, me: GroupedRoot | None) -> None:
        self.tables, self.group, self.me = tables, tables.group, me
        self._providers = contents.providers
        self._declared = _Table((obj.config, obj) for obj in contents.objects)
        self._recorded = _Table((old.config, old) for old in contents.prior_objects)
        creates = any(obj.resource.is_new for obj in contents.declared)
        abandoned = contents.abandoned() if creates else ()
        self._abandoned = _Table((obj.config, (root, obj)) for root, obj in abandoned)
        self._found: dict[Hashable, Owners] = {}

    @property
    def other_roots(self) -> list[GroupedRoot]:
        return [one for one in self.group.members if self.me and self.group.meet(self.me, one)]

    def shares_namespace(self, obj: KubeObject) -> bool:
        """Whether another root may declare anything in the namespace of this root's object."""
        namespace = self.me.exported(obj.config).effective_namespace(True) if self.me else NULL
        return any(one is not self.me for one in self.tables.by_namespace.get(namespace, ()))

    def of_kind(self, gvk: GroupVersionKind) -> list[KubeObject]:
        """This root's, in any version and any cluster."""
        return self._declared.of_kind(gvk)

    def find(
        self, where: Provider | PriorObject, config: ObjectConfig, namespaced: bool | None
    ) -> Owners:
        """Of the object that `config` names, in the cluster of `where`."""
        name, namespace = config.name, config.namespace
        key = where, config.gvk, name, namespace, namespaced, name.sensitive or namespace.sensitive
        if (owners := self._found.get(key)) is None:
            owners = self._found[key] = self._search(where, config, namespaced)
        return owners

    def _search(
        self, where: Provider | PriorObject, config: ObjectConfig, namespaced: bool | None
    ) -> Owners:
        if config.identity(namespaced) is None:
            return Owners()
        provider = self._providers.of_prior(where) if isinstance(where, PriorObject) else where
        own = self._in_root(provider, config, namespaced) if provider else Owners()
        if self.me is None:
            return own
        wanted = self.me.exported(config)
        return own._replace(
            declared_elsewhere=self._near(where, self.tables.declared.get(wanted, namespaced)),
            recorded_elsewhere=self._near(where, self.tables.recorded.get(wanted, namespaced)),
        )

    def _in_root(self, provider: Provider, config: ObjectConfig, namespaced: bool | None) -> Owners:
        providers = self._providers

        def holds(old: PriorObject) -> bool:
            if old.provider_alias in (None, provider.alias):
                return True
            theirs = providers.of_prior(old)
            return theirs is not None and providers.same_cluster(theirs, provider)

        declared = self._declared.get(config, namespaced)
        abandoned = self._abandoned.get(config, namespaced)
        return Owners(
            provider.view,
            config.ref(namespaced),
            [obj for obj in declared if providers.same_cluster(obj.provider, provider)],
            list(filter(holds, self._recorded.get(config, namespaced))),
            deleted_root=next(
                (root for root, obj in abandoned if reach_one_cluster(obj.provider, provider)), None
            ),
        )

    def _near(
        self, where: InCluster, candidates: Iterable[tuple[GroupedRoot, Held]]
    ) -> list[InOtherRoot[Held]]:
        found = (
            self.nearby(
                where, member, item, item if isinstance(item, PriorObject) else item.provider
            )
            for member, item in candidates
        )
        return list(filter(None, found))

    def nearby(
        self,
        here: InCluster,
        member: GroupedRoot,
        item: T,
        there: InCluster,
        is_linked: bool = False,
    ) -> InOtherRoot[T] | None:
        """Another root's item, unless it is in another cluster."""
        if self.me is None:
            return None
        doubts = self.group.cluster_doubts((self.me, here), (member, there), is_linked)
        return None if doubts is None else InOtherRoot(member, item, doubts)

    def installers_elsewhere(
        self, provider: Provider, gvk: GroupVersionKind
    ) -> list[InOtherRoot[Installer]]:
        """Those that install the kind, in whatever version."""
        found = (
            self.nearby(
                provider, member, one, one.provider, self.is_only_source(member, self.me, gvk)
            )
            for member, one in self.tables.installers.get(gvk.group, ())
            if self.me and one.covers(gvk)
        )
        return list(filter(None, found))

    def is_only_source(self, source: GroupedRoot, user: GroupedRoot, gvk: GroupVersionKind) -> bool:
        """Whether the user has applied an object whose CRD nothing but `source` has installed."""
        applied = self.tables.applied_installers.get(gvk.group, ())
        roots = {member.root for member, one in applied if one.covers(gvk)}
        return roots == {source.root} and (gvk.group, gvk.kind) in user.applied_kinds
