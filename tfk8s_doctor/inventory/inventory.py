"""What the rules look at: a root's objects, among the other roots and in its clusters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from types import MappingProxyType
from typing import Any, TypeVar

from tfk8s_doctor.inventory.appliers.applier import ImportedObject
from tfk8s_doctor.inventory.clusters.provider import Connect
from tfk8s_doctor.inventory.clusters.root_group import GroupedRoot, RootGroup
from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.crds.hints import Hints
from tfk8s_doctor.inventory.crds.kinds import Kinds
from tfk8s_doctor.inventory.index import GroupTables, InOtherRoot, ObjectIndex, Owners
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, PriorObject
from tfk8s_doctor.inventory.objects.targets import Target
from tfk8s_doctor.kube.objects import NAMESPACE, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.views.cluster import (
    Absent,
    Applying,
    CannotTell,
    ExistingObject,
    TakenAsPresent,
)
from tfk8s_doctor.lang.values import (
    NULL,
    Map,
    Opaque,
    String,
    Value,
    holds_sensitive,
    once_for,
    to_python,
)
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.needs import Need
from tfk8s_doctor.plan.world import World

T = TypeVar("T")


class Surroundings(NamedTuple):
    """The other roots of a run, as one of them sees them."""

    tables: GroupTables = GroupTables(RootGroup())
    me: GroupedRoot | None = None
    reads: tuple[Need, ...] = ()  # of their outputs, in whatever cluster
    inventories: Mapping[GroupedRoot, Inventory] = MappingProxyType({})


class ObjectNamespace(NamedTuple):
    """The namespace that an object goes into."""

    name: Value
    seen: ExistingObject | Absent | CannotTell
    creators: list[KubeObject]
    elsewhere: InOtherRoot[KubeObject] | None = (
        None  # another root's creator, if this root has none
    )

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


class Inventory:
    """Building it evaluates the objects and renders the charts. It asks no cluster."""

    def __init__(self, contents: RootContents, surroundings: Surroundings | None = None) -> None:
        self.contents = contents
        self.surroundings = around = surroundings or Surroundings()
        self.plan, self.previous = contents.plan, contents.previous
        self.providers, self.releases = contents.providers, contents.releases
        self.declared, self.objects = contents.declared, contents.objects
        self.prior_objects, self.chart_history = contents.prior_objects, contents.chart_history
        self.repeated, self.targets = contents.repeated, contents.targets
        self.installers, self.secrets = contents.installers, contents.secrets
        self.rendered = [obj for obj in self.objects if obj.is_rendered]  # by Helm, from a chart
        self.manifests = [obj for obj in self.declared if obj.applier.plans_with_cluster]
        self.read_at_plan = [source for source in contents.lookups if source.pending is False]
        self.index = ObjectIndex(contents, around.tables, around.me)
        self.kinds = Kinds(contents, self.index)
        self.hints = Hints(self.plan, self.declared, self.releases)
        self.derived: dict[Hashable, Any] = {}  # see `per_inventory`
        self._owners: dict[KubeObject, Owners] = {}
        self._namespaces: dict[KubeObject, ObjectNamespace | None] = {}
        self._applying: dict[KubeObject, Applying | None] = {}
        self._by_address: dict[Address, list[KubeObject]] = defaultdict(list)
        for obj in self.objects:
            self._by_address[obj.address].append(obj)

    def in_world(self, world: World, connect: Connect | None = None) -> Inventory:
        now = self.contents
        previous = now.previous if world.previous else None
        other = RootContents(
            now.plan.in_world(world), connect or now.connect, previous, now.abandoned
        )
        return Inventory(other, self.surroundings)

    def secrets_to_mask(self) -> set[str]:
        """The other roots' too, since a finding may quote their lines."""
        return self.secrets.texts.union(*(m.contents.secrets.texts for m in self.index.other_roots))

    def brought_by(self, address: Address) -> list[KubeObject]:
        """All the objects of one instance."""
        return self._by_address.get(address, [])

    def ref(self, obj: KubeObject) -> ObjectRef | None:
        return self.owners(obj).ref

    def identity(self, obj: KubeObject) -> Hashable:
        return obj.config.identity(self.kinds.namespaced(obj))

    def owners(self, obj: KubeObject) -> Owners:
        if (owners := self._owners.get(obj)) is None:
            owners = self.index.find(obj.provider, obj.config, self.kinds.namespaced(obj))
            self._owners[obj] = owners
        return owners

    def owners_of_target(self, target: Target) -> Owners:
        namespaced, gvk = target.namespaced, target.config.gvk
        if namespaced is None and gvk:  # an object of that kind knows what its installer says
            namespaced = next(map(self.kinds.namespaced, self.index.of_kind(gvk)), None)
        return self.index.find(target.provider, target.config, namespaced)

    def at_other_addresses(self, obj: KubeObject) -> list[PriorObject]:
        """This same object, as the state holds it under other addresses."""
        recorded = self.owners(obj).recorded if self.prior_objects else ()
        return [old for old in recorded if old.address != obj.address]

    def namespace_of(self, obj: KubeObject) -> ObjectNamespace | None:
        """None for an object outside namespaces, and where the name is unknown until apply."""
        if obj not in self._namespaces:
            self._namespaces[obj] = self._namespace_of(obj)
        return self._namespaces[obj]

    def _namespace_of(self, obj: KubeObject) -> ObjectNamespace | None:
        name = obj.config.effective_namespace(self.kinds.namespaced(obj))
        if not isinstance(name, (String, Opaque)):
            return None
        owners = self.index.find(obj.provider, ObjectConfig(NAMESPACE, name, NULL), False)
        creators = [one for one in owners.declared if not one.resource.excludes(obj.resource)]
        # A release makes its namespace only if nothing else has.
        others = () if creators else owners.declared_elsewhere
        other = min(others, key=lambda one: one.item.origin.source != "block", default=None)
        return ObjectNamespace(name, owners.in_cluster, creators, other)

    def is_replaced(self, obj: KubeObject) -> bool | None:
        """The provider also replaces a manifest that has no schema, whatever changes in it."""
        action, changed = obj.resource.action, obj.resource.change.paths
        if obj.applier.plans_with_cluster and any(path[0] == "manifest" for path in changed):
            status = self.kinds.status(obj)
            if status and status.structured is False:
                return True
        return None if action == "maybe-replace" else action == "replace"

    def makes_another(self, obj: KubeObject) -> bool:
        """Whether an instance in the state now stands for an object of another name."""
        if obj.resource.action != "replace" or obj.before is None:
            return False
        return obj.before.identity(self.kinds.namespaced(obj)) != self.identity(obj)

    def imported_ref(self, obj: KubeObject) -> ObjectRef | None:
        """The object that a pending `import` block names."""
        is_imported = obj.resource.action == "import" and obj.origin.source == "block"
        block = self.plan.imports.of(obj.address) if is_imported else None
        if block is None or holds_sensitive(block.id, block.identity):
            return None
        named = ImportedObject.of_identity(block.identity)
        if isinstance(block.id, String):
            named = obj.applier.parse_import_id(block.id.text)
        if named is None:
            return None
        gvk = obj.gvk
        if named.api_version and named.kind:
            gvk = GroupVersionKind.of(named.api_version, named.kind)
        namespace = named.namespace or ("default" if self.kinds.namespaced(obj) else None)
        return gvk and ObjectRef(gvk, namespace, named.name)

    def applying(self, obj: KubeObject) -> Applying | None:
        """The server-side apply of a manifest to an object that is there already."""
        if obj not in self._applying:
            self._applying[obj] = self._apply_of(obj)
        return self._applying[obj]

    def _apply_of(self, obj: KubeObject) -> Applying | None:
        exists = obj.resource.action in ("import", "update", "no-op")
        if obj.takes_over:
            exists = obj.resource.action in ("create", "import", "update")
        if not exists or self.plan.world.has_applied(obj.address):
            return None
        manager, ref = obj.applier.field_manager(obj.resource.argument), self.ref(obj)
        if manager is None or ref is None or not isinstance(obj.config.body, Map):
            return None
        return Applying(ref, once_for(obj.config.body, to_python), manager)


def per_inventory(work_out: Callable[[Inventory], T]) -> Callable[[Inventory], T]:
    """Makes a function of an inventory run once for each."""

    def kept(inventory: Inventory) -> T:
        if work_out not in inventory.derived:
            inventory.derived[work_out] = work_out(inventory)
        result: T = inventory.derived[work_out]
        return result

    return kept
