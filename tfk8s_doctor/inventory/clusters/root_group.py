"""The roots that are checked together, and which of their providers share a cluster."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeAlias

from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.inventory.objects.kube_object import PriorObject
from tfk8s_doctor.lang.outputs import exported
from tfk8s_doctor.lang.values import Null, Origin, String
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.state_locations import kept_by

_OWN = Origin("other", "a value of the root", "cannot be seen")
# What says which cluster something is in. None, for a cloud resource, is the root's default one.
InCluster: TypeAlias = Provider | PriorObject | None


class Membership(NamedTuple):
    """One provider's cluster, by IDs that are unique within a run."""

    cluster: int  # equal also where two providers just take the current context of one file
    likely: int
    surely: int  # where only `likely` is equal, `doubt` says why
    doubt: str | None = None
    stated: tuple[tuple[str, Hashable], ...] = ()  # what the settings or the server call it

    def may_equal(self, other: Membership) -> bool:
        theirs = dict(other.stated)
        agree = all(theirs.get(who, name) == name for who, name in self.stated)
        return agree and self.cluster == other.cluster


@fast_dataclass(frozen=False, eq=False)
class GroupedRoot:
    """A root in one environment."""

    root: str
    environment: str
    tag: Hashable  # under which its outputs are exported
    contents: RootContents
    memberships: Mapping[str, Membership]  # by the label of the provider
    doubt: str | None = None  # about its values

    def __post_init__(self) -> None:
        plan = self.contents.plan
        self.objects = self.contents.objects
        self.applied_installers = self.contents.installers.applied
        kinds = (old.config.gvk for old in self.contents.prior_objects)
        self.applied_kinds = {(gvk.group, gvk.kind) for gvk in kinds if gvk}
        self._state = kept_by(plan) if plan.root.tree.module.backend else None
        self._workspace = plan.root.workspace or "default"

    def memberships_of(self, where: InCluster) -> list[Membership]:
        if where is None:
            return [one for name, one in self.memberships.items() if "." not in name]
        if isinstance(where, PriorObject):
            labels = [".".join(filter(None, (where.family, where.provider_alias)))]
        else:  # its own, or that of a provider which this root takes to reach the same cluster
            providers = self.contents.providers
            same = (one.label for one in providers.in_use if providers.same_cluster(where, one))
            labels = [where.label] if where.label in self.memberships else list(same)
        return [self.memberships[label] for label in labels if label in self.memberships][:1]

    def shares_state(self, other: GroupedRoot) -> bool | None:
        """None where they may."""
        mine, theirs = self._state, other._state
        if not (mine and theirs and mine.may_be(theirs)) or self._workspace != other._workspace:
            return False
        return (mine.is_whole and theirs.is_whole) or None

    def exported(self, config: ObjectConfig) -> ObjectConfig:
        return exported_config(config, self.tag)


def exported_config(config: ObjectConfig, tag: Hashable) -> ObjectConfig:
    """Another root has an opaque name only through an output."""
    if isinstance(config.name, String) and isinstance(config.namespace, (String, Null)):
        return config
    name, namespace = (exported(v, tag, _OWN) for v in (config.name, config.namespace))
    return config._replace(name=name, namespace=namespace)


class RootGroup:
    def __init__(self, members: Sequence[GroupedRoot] = (), *, is_change: bool = False) -> None:
        self.members = members
        self.is_change = is_change  # an earlier revision is taken as applied
        self._by_root: dict[str, list[GroupedRoot]] = defaultdict(list)
        for member in members:
            self._by_root[member.root].append(member)

    def cluster_doubts(
        self,
        mine: tuple[GroupedRoot, InCluster],
        theirs: tuple[GroupedRoot, InCluster],
        is_linked: bool = False,
    ) -> tuple[str, ...] | None:
        """Why two things of two roots may be in different clusters after all. None if they are.

        `is_linked`: one has been applied with the other's CRD, so the roots are no alternatives.
        """
        (me, here), (member, there) = mine, theirs
        pairs = [
            (own, other)
            for own in (me.memberships_of(here) if self.meet(me, member) else ())
            for other in member.memberships_of(there)
            if own.may_equal(other) and (is_linked or own.likely == other.likely)
        ]
        if not pairs:
            return None
        own, other = min(pairs, key=lambda pair: pair[0].surely != pair[1].surely)
        doubts = []
        if not is_linked and own.surely != other.surely:
            why = own.doubt or other.doubt
            doubts.append(f"{member.root} may manage another cluster, as {why}")
        doubts += filter(None, [member.doubt])
        doubts += [f"{member.root} may use the same state"] * (me.shares_state(member) is None)
        return tuple(doubts)

    def meet(self, one: GroupedRoot, other: GroupedRoot) -> bool:
        """Environments meet by name. One whose name the other root lacks meets its only one."""
        if one.root == other.root:
            return False
        if one.shares_state(other):
            return False  # two folders for one state are alternatives, whatever each declares
        if one.environment == other.environment or not (one.environment and other.environment):
            return True
        mine, theirs = self._sharing(one, other), self._sharing(other, one)
        return mine == [one.environment] and theirs == [other.environment]

    def _sharing(self, one: GroupedRoot, other: GroupedRoot) -> list[str]:
        """The environments of one root that have a cluster in common with the other."""
        clusters = {membership.cluster for membership in other.memberships.values()}
        return [
            member.environment
            for member in self._by_root[one.root]
            if any(membership.cluster in clusters for membership in member.memberships.values())
        ]
