"""What a plan takes away, and which instance does it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, TypeAlias

from tfk8s_doctor.analysis.holdings import HeldCrd, held_crds, held_objects
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, PriorObject, shown
from tfk8s_doctor.inventory.releases.values import effective_arguments
from tfk8s_doctor.kube.crds import CustomKind, Installation, read_crd
from tfk8s_doctor.kube.objects import CRD, NAMESPACE
from tfk8s_doctor.kube.views.impact import Holder
from tfk8s_doctor.lang.values import String, to_python
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.lifecycle import ignored_paths, skips_destroy

Verb: TypeAlias = Literal["deletes", "replaces", "updates"]
_MAKING = ("create", "import", "replace")


class Cause(NamedTuple):
    """An applied instance, and what the plan does to it."""

    old: PriorObject
    new: KubeObject | None  # None if it is gone from the files
    verb: Verb
    provider: Provider | None  # None if its block is gone too
    doubts: tuple[str, ...] = ()

    @property
    def address(self) -> Address:
        return self.old.address


@fast_dataclass(eq=False)
class Loss:
    """Either an object (a namespace, a claim, a volume), or a kind, or one version of a kind."""

    cause: Cause
    doubts: tuple[str, ...]
    config: ObjectConfig | None = None
    kind: CustomKind | None = None
    version: str | None = None
    returns: bool = False  # the same apply creates it again, empty

    @property
    def is_namespace(self) -> bool:
        return self.config is not None and self.config.gvk == NAMESPACE

    @property
    def holder(self) -> Holder | None:
        """What to ask a cluster about, for the objects that go with it."""
        if self.kind:
            return None if self.version else Holder(None, self.kind.group, self.kind.kind)
        name = self.config.name if self.config and self.is_namespace else None
        return Holder(name.text) if isinstance(name, String) and not name.sensitive else None

    @property
    def name(self) -> str:
        if self.config:
            return shown(self.config.name)
        assert self.kind is not None
        return " ".join(filter(None, (self.kind.kind or self.kind.group, self.version)))


class CrdUpdate(NamedTuple):
    """A CRD that is changed in place. Its fields are in the schemas of the two kinds."""

    cause: Cause
    before: HeldCrd
    after: CustomKind
    doubts: tuple[str, ...]

    @property
    def dropped_stored(self) -> list[str]:
        """The server refuses the update if there are any."""
        served, unserved = self.after.versions, self.after.unserved
        listed = self.before.stored if served is not None else ()
        return [name for name in listed if name not in (*(served or ()), *unserved)]


class Losses:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory

    @cached_property
    def causes(self) -> list[Cause]:
        inventory = self._inventory
        declared = {obj.address: obj for obj in inventory.declared}
        world = inventory.plan.world
        found = (
            self._cause(old, declared.get(old.address))
            for old in inventory.prior_objects
            if not world.has_applied(old.address)
        )
        return [cause for cause in found if cause]

    def _cause(self, old: PriorObject, new: KubeObject | None) -> Cause | None:
        doubts: tuple[str, ...]
        if new is None:
            providers = self._inventory.providers
            doubts = () if old.is_deleted else ("we cannot see whether it deletes its object",)
            doubts += providers.doubts_about_prior(old)
            gone = old.is_deleted is not False
            return Cause(old, None, "deletes", providers.of_prior(old), doubts) if gone else None
        resource, replaced = new.resource, self._inventory.is_replaced(new)
        doubts = tuple(map(str, resource.conditions))
        if replaced is False:
            return Cause(old, new, "updates", new.provider, doubts) if resource.pending else None
        before = resource.change.before
        if skips_destroy(resource.block) or not before or old.applier.deletes(before) is False:
            return None
        doubts += () if replaced else ("the provider may update it in place",)
        return Cause(old, new, "replaces", new.provider, doubts)

    @cached_property
    def all(self) -> list[Loss]:
        """Without those that come of a new address alone, which `moved` mends."""
        causes = [cause for cause in self.causes if not self._is_readdressed(cause.old)]
        lost = [loss for one in causes for loss in (*self._objects(one), *self._kinds(one))]
        return lost + [loss for update in self.crd_updates for loss in _versions(update)]

    def _is_readdressed(self, old: PriorObject) -> bool:
        owners = self._inventory.index.find(old, old.config, old.applier.namespaced)
        others = (one.item for one in owners.declared_elsewhere if old.removal)
        return old in self._readdressed or any(
            obj.resource.action in _MAKING and obj.origin.source == "block" for obj in others
        )

    @cached_property
    def _readdressed(self) -> set[PriorObject]:
        inventory = self._inventory
        made = (o for o in inventory.declared if o.resource.action in _MAKING)
        return {old for obj in made for old in inventory.at_other_addresses(obj)}

    def _objects(self, cause: Cause) -> Iterator[Loss]:
        is_upgrade = cause.verb == "updates"
        if is_upgrade and not (cause.new and self._shows_all_objects(cause.new)):
            return
        for config, doubts in held_objects(self._inventory, cause.old):
            scope = None if config.gvk != NAMESPACE else False
            makers = self._inventory.index.find(cause.provider or cause.old, config, scope).declared
            if not (is_upgrade and any(obj.address == cause.address for obj in makers)):
                yield Loss(cause, (*cause.doubts, *doubts), config, returns=bool(makers))

    def _shows_all_objects(self, obj: KubeObject) -> bool:
        if not obj.applier.is_release or ignored_paths(obj.resource.block):
            return False
        rendering = self._inventory.releases.renderings.of_release(obj.resource)
        return not (rendering.unseen or rendering.refusal)

    def _kinds(self, cause: Cause) -> Iterator[Loss]:
        for held in held_crds(self._inventory, cause.old, cause.provider):
            kind = held.custom_kind
            if held.kept or (cause.verb == "updates" and not self._leaves_chart(cause, kind)):
                continue
            installers = self._inventory.installers.configured
            returns = any(_overlap(kind, one.installation.custom_kind) for one in installers)
            returns &= cause.verb != "updates"
            yield Loss(cause, (*cause.doubts, *held.doubts), kind=kind, returns=returns)

    def _leaves_chart(self, cause: Cause, kind: CustomKind) -> bool:
        """Helm deletes what is no longer among the templates, even if crds/ now has it."""
        new, releases = cause.new, self._inventory.releases
        if new is None or not new.applier.is_release or ignored_paths(new.resource.block):
            return False
        argument, before = effective_arguments(new.resource), new.resource.change.before
        if before and not releases.renderings.metadata(argument):
            # The catalog may lack a kind that the cluster showed.
            known = releases.contents(before).installations
            if not any(_overlap(kind, one.custom_kind) for one in known):
                return False
        contents = releases.contents(argument)
        staying = (one for one in contents.installations if one.place == "templates")
        return contents.all_crds_seen and not any(_overlap(kind, i.custom_kind) for i in staying)

    @cached_property
    def crd_updates(self) -> list[CrdUpdate]:
        return [
            CrdUpdate(cause, held, after.custom_kind, (*cause.doubts, *doubts))
            for cause in self.causes
            if cause.verb == "updates" and cause.new
            for held in held_crds(self._inventory, cause.old, cause.provider)
            for after in self._installed_by(cause.new)
            if after.custom_kind.kind and _overlap(held.custom_kind, after.custom_kind)
            for doubts in [[] if after.certain else ["we cannot see whether it has that CRD"]]
        ]

    def _installed_by(self, obj: KubeObject) -> list[Installation]:
        if obj.gvk == CRD:
            kind = read_crd(to_python(obj.planned.body))
            return [Installation(kind, "as a manifest")] if kind else []
        if not obj.applier.is_release or ignored_paths(obj.resource.block):
            return []
        contents = self._inventory.releases.contents(effective_arguments(obj.resource))
        return [one for one in contents.installations if one.place == "templates"]


losses_of = per_inventory(Losses)


def _overlap(one: CustomKind, other: CustomKind) -> bool:
    return one.group == other.group and (one.kind == other.kind or None in (one.kind, other.kind))


def _versions(update: CrdUpdate) -> Iterator[Loss]:
    before, after = update.before.custom_kind, update.after.versions
    for name in () if after is None or update.dropped_stored else before.versions or ():
        if name not in (after or ()):
            yield Loss(update.cause, update.doubts, kind=before, version=name)
