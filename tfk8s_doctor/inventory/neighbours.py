"""The other roots that manage the same cluster, and what each of them puts in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from tfk8s_doctor.inventory.installers import Installer
from tfk8s_doctor.inventory.losses import Loss
from tfk8s_doctor.inventory.object_config import ObjectConfig
from tfk8s_doctor.inventory.objects import KubeObject, PriorObject
from tfk8s_doctor.inventory.providers import Provider
from tfk8s_doctor.inventory.users import is_lost
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.lang.outputs import exported
from tfk8s_doctor.lang.values import Origin, Value
from tfk8s_doctor.model.frozen import frozen
from tfk8s_doctor.model.needs import Need
from tfk8s_doctor.plan.state_locations import StateLocation, kept_by

if TYPE_CHECKING:
    from tfk8s_doctor.inventory.inventory import Inventory

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
_OWN = Origin("other", "a value of the root", "cannot be seen")


class Membership(NamedTuple):
    """One provider's cluster, by numbers that hold throughout a run."""

    cluster: int  # equal also where two providers just take the current context of one file
    likely: int
    surely: int  # where only `likely` is equal, `doubt` says why
    doubt: str | None = None
    stated: tuple[tuple[str, Hashable], ...] = ()  # what the settings or the server call it

    def may_equal(self, other: Membership) -> bool:
        theirs = dict(other.stated)
        agree = all(theirs.get(who, name) == name for who, name in self.stated)
        return agree and self.cluster == other.cluster


@dataclass(eq=False)
class Member:
    """A root in one environment."""

    root: str
    environment: str
    tag: Hashable  # under which its outputs are exported
    inventory: Inventory
    memberships: Mapping[str, Membership]  # by the label of the provider
    doubt: str | None = None  # about its values

    def membership(self, provider: Provider) -> Membership | None:
        """Its own, or that of a provider which this root takes to reach the same cluster."""
        if provider.label in self.memberships:
            return self.memberships[provider.label]
        providers = self.inventory.providers
        own = next((one for one in providers.in_use if one.label == provider.label), None)
        same = (one for one in providers.in_use if own and self._together(one, own))
        return next(filter(None, (self.memberships.get(one.label) for one in same)), None)

    def _together(self, one: Provider, other: Provider) -> bool:
        providers = self.inventory.providers
        return providers.cluster_of(one) is providers.cluster_of(other)

    def memberships_of(self, item: KubeObject | Installer | PriorObject) -> list[Membership]:
        if isinstance(item, PriorObject):
            prefix = item.address.resource_type.partition("_")[0]
            label = ".".join(filter(None, (prefix, item.provider_alias)))
            return [one for name, one in self.memberships.items() if name == label]
        if item.provider is None:
            return [one for name, one in self.memberships.items() if "." not in name]
        return list(filter(None, [self.membership(item.provider)]))

    @cached_property
    def applied_kinds(self) -> set[tuple[str, str]]:
        kinds = (old.config.gvk for old in self.inventory.prior_objects)
        return {(gvk.group, gvk.kind) for gvk in kinds if gvk}

    @cached_property
    def state(self) -> StateLocation | None:
        plan = self.inventory.plan
        return kept_by(plan) if plan.root.tree.module.backend else None

    def may_share_state(self, other: Member) -> bool:
        workspaces = {one.inventory.plan.root.workspace or "default" for one in (self, other)}
        mine, theirs = self.state, other.state
        return bool(mine and theirs and mine.may_be(theirs) and len(workspaces) == 1)

    def comparable(self, value: Value) -> Value:
        return exported(value, self.tag, _OWN)

    def name_of(self, config: ObjectConfig) -> Hashable:
        return config.gvk and (config.gvk.group, config.gvk.kind, self.comparable(config.name))


@frozen
class Foreign(Generic[T_co]):
    """Something of another root, in the same cluster."""

    member: Member
    item: T_co
    doubts: tuple[str, ...]

    @property
    def root(self) -> str:
        return self.member.root


@dataclass
class Group:
    """The roots that are checked together. Each index is built once, for all of them."""

    members: list[Member] = field(default_factory=list)
    is_change: bool = False  # an earlier revision is taken as applied

    @cached_property
    def objects(self) -> Mapping[Hashable, list[tuple[Member, KubeObject]]]:
        return self._index(lambda m: m.inventory.objects, lambda m, obj: m.name_of(obj.config))

    @cached_property
    def prior_objects(self) -> Mapping[Hashable, list[tuple[Member, PriorObject]]]:
        return self._index(lambda m: m.inventory.prior_objects, lambda m, o: m.name_of(o.config))

    @cached_property
    def installers(self) -> Mapping[Hashable, list[tuple[Member, Installer]]]:
        return self._index(
            lambda member: member.inventory.installers.configured,
            lambda _, installer: installer.installation.custom_kind.group,
        )

    @cached_property
    def sources(self) -> Mapping[Hashable, list[tuple[Member, Installer]]]:
        """The installers that have been applied."""
        return self._index(
            lambda member: member.inventory.installers.applied,
            lambda _, installer: installer.installation.custom_kind.group,
        )

    def is_only_source(self, source: Member, user: Member, gvk: GroupVersionKind) -> bool:
        """Whether the user has applied an object whose CRD nothing but `source` has installed."""
        roots = {m.root for m, one in self.sources.get(gvk.group, ()) if one.covers(gvk)}
        return roots == {source.root} and (gvk.group, gvk.kind) in user.applied_kinds

    def _index(
        self, items: Callable[[Member], Iterable[T]], key: Callable[[Member, T], Hashable]
    ) -> dict[Hashable, list[tuple[Member, T]]]:
        index: dict[Hashable, list[tuple[Member, T]]] = defaultdict(list)
        for member in self.members:
            for item in items(member):
                index[key(member, item)].append((member, item))
        return dict(index)

    def meet(self, one: Member, other: Member) -> bool:
        """Environments meet by name. One whose name the other root lacks meets its only one."""
        if one.root == other.root:
            return False
        if one.may_share_state(other) and all(m.state and m.state.is_whole for m in (one, other)):
            return False  # two folders for one state are alternatives, whatever each declares
        if one.environment == other.environment or not (one.environment and other.environment):
            return True
        mine, theirs = self._sharing(one, other), self._sharing(other, one)
        return mine == [one.environment] and theirs == [other.environment]

    def _sharing(self, one: Member, other: Member) -> list[str]:
        """The environments of one root that have a cluster in common with the other."""
        clusters = {membership.cluster for membership in other.memberships.values()}
        return [
            member.environment
            for member in self._by_root[one.root]
            if any(membership.cluster in clusters for membership in member.memberships.values())
        ]

    @cached_property
    def _by_root(self) -> dict[str, list[Member]]:
        by_root: dict[str, list[Member]] = defaultdict(list)
        for member in self.members:
            by_root[member.root].append(member)
        return by_root


Item = TypeVar("Item", KubeObject, PriorObject, Installer)
Held = TypeVar("Held", KubeObject, PriorObject)


class Neighbours:
    """As one root sees them. A root that is checked alone has none."""

    def __init__(
        self, group: Group | None = None, me: Member | None = None, reads: tuple[Need, ...] = ()
    ) -> None:
        self.reads = reads  # of other roots' outputs, in whatever cluster
        self.group = group or Group()
        self.me = me

    @property
    def members(self) -> list[Member]:
        me = self.me
        return [one for one in self.group.members if me and self.group.meet(me, one)]

    @property
    def has_any(self) -> bool:
        """Without those that only take the same current context."""
        mine = {one.likely for one in self.me.memberships.values()} if self.me else set()
        return any(one.likely in mine for m in self.members for one in m.memberships.values())

    def named_like(
        self, item: KubeObject | PriorObject, config: ObjectConfig | None = None
    ) -> list[Foreign[KubeObject]]:
        """Their objects of that kind and name, in any namespace. By default, of the item's."""
        key = self.me and self.me.name_of(config or item.config)
        return list(self._near(item, self.group.objects.get(key, ()))) if key else []

    def once_named_like(self, obj: KubeObject) -> list[Foreign[PriorObject]]:
        """The same of what their states hold."""
        key = self.me and self.me.name_of(obj.config)
        return list(self._near(obj, self.group.prior_objects.get(key, ()))) if key else []

    def same_object(
        self, mine: ObjectConfig, candidates: list[Foreign[Held]], namespaced: bool | None
    ) -> list[Foreign[Held]]:
        """Of some that have its kind and name, those in its namespace."""
        if self.me is None or not candidates or mine.identity(namespaced) is None:
            return []
        own = self.me.comparable(mine.effective_namespace(namespaced))
        return [
            other
            for other in candidates
            if other.member.comparable(other.item.config.effective_namespace(namespaced)) == own
        ]

    def installing(self, obj: KubeObject, gvk: GroupVersionKind) -> list[Foreign[Installer]]:
        """Those that install the kind, in whatever version."""
        of_group = self.group.installers.get(gvk.group, ()) if self.me else ()
        me, is_only_source = self.me, self.group.is_only_source
        return [
            Foreign(member, installer, doubts)
            for member, installer in of_group
            if me and installer.covers(gvk)
            for is_linked in [is_only_source(member, me, gvk)]
            if (doubts := self.doubts_about(obj, member, installer, is_linked)) is not None
        ]

    def using(self, loss: Loss) -> Iterator[Foreign[KubeObject]]:
        """Their objects that need what this root's plan takes away."""
        if (me := self.me) is None or not (loss.kind or loss.is_namespace):
            return
        for member in self.members:
            for obj in member.inventory.users.of(_exported(me, loss)):
                is_linked = bool(
                    loss.kind and obj.gvk and self.group.is_only_source(me, member, obj.gvk)
                )
                doubts = self.doubts_about(loss.cause.old, member, obj, is_linked)
                if doubts is not None:
                    yield Foreign(member, obj, doubts)

    def losing(self, old: PriorObject, gvk: GroupVersionKind) -> Iterator[Foreign[Loss]]:
        """Their plans' losses of that kind, or of that version of it."""
        for member in dict.fromkeys(m for m, _ in self.group.sources.get(gvk.group, ())):
            for loss in member.inventory.losses.all if self.me else ():
                if self.me and is_lost(loss, gvk) and not loss.returns:
                    is_linked = self.group.is_only_source(member, self.me, gvk)
                    doubts = self.doubts_about(old, member, loss.cause.old, is_linked)
                    if doubts is not None:
                        yield Foreign(member, loss, doubts)

    def doubts_about(
        self,
        mine: KubeObject | PriorObject | Installer,
        member: Member,
        theirs: KubeObject | PriorObject | Installer,
        is_linked: bool = False,
    ) -> tuple[str, ...] | None:
        """Why the two may be in different clusters after all. None if they are.

        `is_linked`: one has been applied with the other's CRD, so the roots are no alternatives.
        """
        if self.me is None or not self.group.meet(self.me, member):
            return None
        pairs = [
            (own, other)
            for own in self.me.memberships_of(mine)
            for other in member.memberships_of(theirs)
            if own.may_equal(other) and (is_linked or own.likely == other.likely)
        ]
        if not pairs:
            return None
        own, other = min(pairs, key=lambda pair: pair[0].surely != pair[1].surely)
        shared = f"{member.root} may manage another cluster, as {own.doubt or other.doubt}"
        is_sure = is_linked or own.surely == other.surely
        one_state = self.me.may_share_state(member) and f"{member.root} may use the same state"
        return tuple(filter(None, [None if is_sure else shared, member.doubt, one_state or None]))

    def _near(
        self, mine: KubeObject | PriorObject, candidates: Iterable[tuple[Member, Item]]
    ) -> Iterator[Foreign[Item]]:
        for member, theirs in candidates:
            if (doubts := self.doubts_about(mine, member, theirs)) is not None:
                yield Foreign(member, theirs, doubts)


def _exported(owner: Member, loss: Loss) -> Loss:
    """Another root has an opaque name only through an output."""
    config = loss.config and loss.config._replace(name=owner.comparable(loss.config.name))
    return replace(loss, config=config)
