"""All that the rules may look at: a plan's objects, and what the clusters say of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property

from tfk8s_doctor.inventory import updates
from tfk8s_doctor.inventory.blocks import Repeated, repeated_blocks
from tfk8s_doctor.inventory.chart_history import ChartHistory
from tfk8s_doctor.inventory.deleted_roots import DeletedRoots
from tfk8s_doctor.inventory.dry_runs import DryRuns
from tfk8s_doctor.inventory.hints import Hints
from tfk8s_doctor.inventory.installers import Installers
from tfk8s_doctor.inventory.kinds import Kinds
from tfk8s_doctor.inventory.losses import Loss, Losses
from tfk8s_doctor.inventory.namespaces import Namespaces, namespace_ref
from tfk8s_doctor.inventory.needs import needs_of
from tfk8s_doctor.inventory.neighbours import Foreign, Neighbours
from tfk8s_doctor.inventory.object_config import ObjectConfig, ObjectOrigin
from tfk8s_doctor.inventory.objects import KubeObject, PriorObject, declared_objects, prior_objects
from tfk8s_doctor.inventory.passed import Passed
from tfk8s_doctor.inventory.providers import Connect, Provider, Providers
from tfk8s_doctor.inventory.releases import Releases
from tfk8s_doctor.inventory.schema_changes import SchemaChanges
from tfk8s_doctor.inventory.secrets import RootSecrets
from tfk8s_doctor.inventory.styles.style import ImportedObject
from tfk8s_doctor.inventory.targets import Target, ask_about, targets_of
from tfk8s_doctor.inventory.teardown import Teardown
from tfk8s_doctor.inventory.users import Users
from tfk8s_doctor.inventory.validation import Validation
from tfk8s_doctor.kube.cluster import Applying, ExistingObject, Questions
from tfk8s_doctor.kube.contents.fault import Fault
from tfk8s_doctor.kube.contents.fields import field_faults
from tfk8s_doctor.kube.objects import HELM_RELEASE, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.stakes import RefusedChange
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, String, holds_sensitive, to_python
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.needs import Need
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.world import World


class Inventory:
    """Its parts are worked out on demand. `load` does all that reads a file or asks a cluster."""

    def __init__(self, plan: Plan, connect: Connect, previous: Inventory | None = None) -> None:
        self.plan = plan
        self.connect = connect
        self.previous = previous  # that of `plan.world.previous`
        self.providers = Providers(plan, connect)
        self.releases = Releases(plan)
        self.neighbours = Neighbours()  # the engine sets it before `load`, where there are any
        self.deleted_roots = DeletedRoots()  # likewise
        # The first use of each name that the objects need and nothing declares. `load` fills it.
        self.undeclared: dict[Address, Span] = {}
        self._is_loaded = False

    def in_world(self, world: World, connect: Connect | None = None) -> Inventory:
        previous = self.previous if world.previous else None
        other = Inventory(self.plan.in_world(world), connect or self.connect, previous)
        other.neighbours = self.neighbours
        other.deleted_roots = self.deleted_roots
        return other

    @cached_property
    def declared(self) -> list[KubeObject]:
        """The object, or the release, that each resource instance stands for."""
        return list(declared_objects(self.plan, self.providers))

    @cached_property
    def objects(self) -> list[KubeObject]:
        """Those, each followed by the objects that it brings."""
        objects = []
        for obj in self.declared:
            further = obj.style.further_objects(obj.resource, self.releases)
            objects += [obj, *(self._brought_by(obj, config, origin) for config, origin in further)]
        return objects

    def _brought_by(
        self, obj: KubeObject, config: ObjectConfig, origin: ObjectOrigin
    ) -> KubeObject:
        if config.gvk and config.gvk.kind == "Secret":
            for name in ("data", "stringData"):
                self.plan.secrets.remember(dig(config.body, name), secret=True)
        before = self.chart_history.before(obj.address, config)
        return replace(obj, config=config, origin=origin, rendered_before=before)

    @cached_property
    def rendered(self) -> list[KubeObject]:
        """Those of them that Helm rendered from a chart."""
        return [obj for obj in self.objects if obj.is_rendered]

    @cached_property
    def chart_history(self) -> ChartHistory:
        previous = self.previous.releases if self.previous else None
        return ChartHistory(self.plan, self.releases, previous)

    @cached_property
    def manifests(self) -> list[KubeObject]:
        """The objects of `kubernetes_manifest`."""
        return [obj for obj in self.declared if obj.style.plans_with_cluster]

    @cached_property
    def prior_objects(self) -> list[PriorObject]:
        return list(prior_objects(self.plan))

    @cached_property
    def repeated(self) -> list[Repeated]:
        return list(repeated_blocks(self.plan))

    @cached_property
    def lookups(self) -> list[Instance]:
        """The data sources that read from a cluster."""
        return list(self.plan.instances(lambda name: name.startswith("kubernetes_"), "data"))

    @cached_property
    def targets(self) -> list[Target]:
        """The objects that those read, and that patching resources change."""
        return list(targets_of(self.plan, self.providers, self.lookups))

    @cached_property
    def installers(self) -> Installers:
        previous = self.previous.installers if self.previous else None
        return Installers(self.plan, self.declared, self.releases, previous)

    @cached_property
    def kinds(self) -> Kinds:
        return Kinds(
            self.plan, self.providers, self.installers, self.prior_objects, self.neighbours
        )

    @cached_property
    def namespaces(self) -> Namespaces:
        return Namespaces(self.objects, self.providers, self.kinds, self.neighbours)

    @cached_property
    def hints(self) -> Hints:
        return Hints(self.plan, self.declared, self.releases)

    @cached_property
    def secrets(self) -> RootSecrets:
        return RootSecrets(self.plan, self.declared)

    def secrets_to_mask(self) -> set[str]:
        """Its neighbours' too, since a finding may quote their lines."""
        others = (member.inventory.secrets.texts for member in self.neighbours.members)
        return self.secrets.texts.union(*others)

    @cached_property
    def losses(self) -> Losses:
        return Losses(self)

    @cached_property
    def schema_changes(self) -> SchemaChanges:
        return SchemaChanges(self)

    @cached_property
    def teardown(self) -> Teardown:
        return Teardown(self)

    @cached_property
    def users(self) -> Users:
        return Users(self)

    def users_of(self, loss: Loss) -> list[KubeObject]:
        """For one of this root's own losses."""
        return [obj for obj in self.users.of(loss) if self.losses.shares_cluster(loss.cause, obj)]

    @cached_property
    def refused_updates(self) -> list[tuple[KubeObject, list[RefusedChange]]]:
        return list(updates.refused_updates(self))

    @cached_property
    def passed(self) -> Passed:
        return Passed(self.plan.root, len(self.objects))

    @cached_property
    def validation(self) -> Validation:
        return Validation(self)

    @cached_property
    def dry_runs(self) -> DryRuns:
        return DryRuns(self)

    @cached_property
    def unseen_updates(self) -> dict[Address, str]:
        """For each instance, an immutable field that holds a value which we cannot compare."""
        return {o.address: c.part for o, found in self.refused_updates for c in found if not c.seen}

    def load(self) -> None:
        """Reads the charts and asks the clusters, so that no rule has to."""
        if self._is_loaded:
            return
        self._is_loaded = True
        by_provider: dict[Provider, list[KubeObject]] = defaultdict(list)
        _ = self.chart_history.objects
        if any(obj.resource.is_new for obj in self.declared):
            self.deleted_roots.load()
        for obj in (*self.declared, *self.rendered):
            by_provider[obj.provider].append(obj)
        # An object's reference depends on the scope of its kind, so kinds go first.
        for provider, objects in by_provider.items():
            provider.view.prefetch(_about_kinds(objects))
        for provider, objects in by_provider.items():
            provider.view.prefetch(self._about_objects(objects))
        for about in (updates.questions_about_changes, updates.questions_about_losses):
            for provider, questions in about(self).items():
                provider.view.prefetch(questions)
        for provider, asked in self.dry_runs.questions().items():
            provider.view.prefetch(Questions(admission=asked))
        _ = self.losses.all, self.refused_updates, self.validation.verdicts
        _ = self.namespaces, self.repeated, self.faults, self.installers.configured
        _ = [source.pending for source in self.lookups]
        _ = [(one.can_connect, one.awaited_kubeconfig) for one in self.providers.in_use]
        ask_about(self.targets)
        _ = [target.provider.faults for target in self.targets]
        for inventory in filter(None, (self, self.previous)):
            _ = [provider.faults for provider in inventory.providers.in_use]
            for obj in inventory.declared:
                if obj.style.is_release:
                    inventory.releases.load(obj.resource, obj.provider.view)
        self.passed.store()
        self.undeclared = dict(self.plan.errors.undeclared_names)

    def _about_objects(self, objects: list[KubeObject]) -> Questions:
        questions = Questions()
        for obj in objects:
            refs = [self.imported_ref(obj)]
            if obj.resource.pending:
                namespace = obj.config.effective_namespace(self.kinds.namespaced(obj))
                refs += [self.ref(obj), namespace_ref(namespace)]
            questions.objects.update(filter(None, refs))
            questions.applies += filter(None, [self.applying(obj)])
        return questions

    def cluster_of(self, obj: KubeObject) -> Provider:
        return self.providers.cluster_of(obj.provider)

    def ref(self, obj: KubeObject) -> ObjectRef | None:
        return obj.config.ref(self.kinds.namespaced(obj))

    def identity(self, obj: KubeObject) -> Hashable:
        return obj.config.identity(self.kinds.namespaced(obj))

    def brought_by(self, address: Address) -> list[KubeObject]:
        """All the objects of one instance."""
        return self._by_address.get(address, [])

    @cached_property
    def _by_address(self) -> dict[Address, list[KubeObject]]:
        by_address: dict[Address, list[KubeObject]] = defaultdict(list)
        for obj in self.objects:
            by_address[obj.address].append(obj)
        return dict(by_address)

    def cluster_has(self, obj: KubeObject) -> bool:
        ref = self.ref(obj)
        return ref is not None and isinstance(obj.provider.view.object(ref), ExistingObject)

    def is_replaced(self, obj: KubeObject) -> bool | None:
        """The provider also replaces a manifest that has no schema, whatever changes in it."""
        action, changed = obj.resource.action, obj.resource.change.paths
        if obj.style.plans_with_cluster and any(path[0] == "manifest" for path in changed):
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
            named = obj.style.parse_import_id(block.id.text)
        if named is None:
            return None
        gvk = obj.gvk
        if named.api_version and named.kind:
            gvk = GroupVersionKind.of(named.api_version, named.kind)
        namespace = named.namespace or ("default" if self.kinds.namespaced(obj) else None)
        return gvk and ObjectRef(gvk, namespace, named.name)

    def applying(self, obj: KubeObject) -> Applying | None:
        """The server-side apply of a manifest to an object that is there already."""
        exists = obj.resource.action in ("import", "update", "no-op")
        if obj.takes_over:
            exists = obj.resource.action in ("create", "import", "update")
        if not exists or self.plan.world.has_applied(obj.address):
            return None
        manager, ref = obj.style.field_manager(obj.resource.argument), self.ref(obj)
        if manager is None or ref is None or not isinstance(obj.config.body, Map):
            return None
        return Applying(ref, to_python(obj.config.body), manager)

    @cached_property
    def _prior_by_name(self) -> dict[Hashable, list[PriorObject]]:
        by_name: dict[Hashable, list[PriorObject]] = defaultdict(list)
        for old in self.prior_objects:
            by_name[old.config.gvk and old.config.gvk.kind, old.config.name].append(old)
        return dict(by_name)

    def recorded_elsewhere(self, obj: KubeObject) -> list[PriorObject]:
        """This same object, as the state holds it under other addresses."""
        if not self.prior_objects or (identity := self.identity(obj)) is None:
            return []
        return [
            old
            for old in self._prior_by_name.get((obj.gvk and obj.gvk.kind, obj.config.name), [])
            if old.address != obj.address
            and old.config.identity(self.kinds.namespaced(obj)) == identity
            and old.provider_alias in (None, obj.provider.alias)
        ]

    def declared_in_other_roots(self, obj: KubeObject) -> list[Foreign[KubeObject]]:
        alike = self.neighbours.named_like(obj)
        return alike and self.neighbours.same_object(obj.config, alike, self.kinds.namespaced(obj))

    def recorded_in_other_roots(self, obj: KubeObject) -> list[Foreign[PriorObject]]:
        alike = self.neighbours.once_named_like(obj)
        return alike and self.neighbours.same_object(obj.config, alike, self.kinds.namespaced(obj))

    @cached_property
    def needs(self) -> list[Need]:
        """What it needs of other roots."""
        return [*self.neighbours.reads, *needs_of(self)]

    @cached_property
    def faults(self) -> list[tuple[KubeObject, Fault]]:
        """What the provider and the server make of the fields of each manifest."""
        faults = []
        for obj in self.manifests:
            if obj.gvk and (status := self.kinds.status(obj)):
                schema = status.coming_schema or status.schema
                computed = obj.resource.argument("computed_fields")
                of_crd = self.schema_changes.paths(obj)
                found = self.passed.faults(
                    field_faults, bool, obj.config.body, obj.gvk, schema, computed
                )
                faults += [(obj, fault) for fault in found or () if fault.path not in of_crd]
        return faults


def _about_kinds(objects: list[KubeObject]) -> Questions:
    return Questions(
        kinds={obj.gvk for obj in objects if obj.gvk and obj.gvk != HELM_RELEASE},
        schemas={obj.gvk for obj in objects if obj.gvk and obj.needs_schema},
    )
