"""A plan together with the clusters' answers about it: all that the rules may look at."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property

from tfk8s_doctor.kube.cluster import Applying, Questions
from tfk8s_doctor.kube.contents import Problem, field_problems, scope_problems, shape_problems
from tfk8s_doctor.kube.import_ids import parse_import_id
from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.lang.values import String, to_python
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.plan.hints import Hints
from tfk8s_doctor.plan.kinds import Kinds
from tfk8s_doctor.plan.meaning import (
    Meaning,
    effective_namespace,
    flavour_of,
    meaning_of,
    recorded_reader,
    ref_of,
)
from tfk8s_doctor.plan.namespaces import Namespaces, namespace_ref
from tfk8s_doctor.plan.objects import KubeObject
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.providers import Provider
from tfk8s_doctor.plan.releases import Releases, switch


class Survey:
    def __init__(self, plan: Plan) -> None:
        """Asks the clusters, so that no rule has to."""
        self.plan = plan
        self.releases = Releases(plan)
        self.kinds = Kinds(plan, self.releases)
        self.namespaces = Namespaces(plan, self.kinds, self.releases)
        self.hints = Hints(plan, self.releases)
        by_provider: dict[Provider, list[KubeObject]] = defaultdict(list)
        for found in plan.objects:
            by_provider[found.provider].append(found)
        # An object's reference hangs on the scope of its kind, so kinds go first.
        for provider, objects in by_provider.items():
            provider.view.prefetch(_about_kinds(objects))
        for provider, objects in by_provider.items():
            provider.view.prefetch(self._about_objects(objects))

    def _about_objects(self, objects: list[KubeObject]) -> Questions:
        questions = Questions()
        for found in objects:
            refs = [self.imported_ref(found)]
            if found.resource.pending:
                namespace = effective_namespace(found.meaning, self.kinds.namespaced(found))
                refs += [self.ref(found), namespace_ref(namespace)]
            questions.objects.update(filter(None, refs))
            questions.applies += filter(None, [self.applying(found)])
        return questions

    def ref(self, found: KubeObject) -> ObjectRef | None:
        return ref_of(found.meaning, self.kinds.namespaced(found))

    def identity(self, found: KubeObject, meaning: Meaning | None = None) -> Hashable:
        """Equal for two descriptions of one object in a cluster. None without a kind."""
        gvk, name = (meaning or found.meaning)[:2]
        if gvk is None or name == String("") or name.type.kind not in ("string", "dynamic"):
            return None
        namespace = effective_namespace(meaning or found.meaning, self.kinds.namespaced(found))
        return (gvk.group, gvk.kind, namespace, name) if to_python(name) is not None else None

    def makes_another(self, found: KubeObject) -> bool:
        """Whether an instance in the state now stands for an object of another name."""
        resource = found.resource
        if resource.recorded is None or resource.action != "replace":
            return False
        before = meaning_of(resource.type, recorded_reader(resource.recorded))
        return self.identity(found, before) != self.identity(found)

    def imported_ref(self, found: KubeObject) -> ObjectRef | None:
        """The object that a pending `import` block names."""
        resource = found.resource
        block = self.plan.imports.of(resource.address) if resource.action == "import" else None
        if block is None or not isinstance(block.id, String) or block.id.sensitive:
            return None
        named = parse_import_id(resource.type, block.id.text)
        if named is None:
            return None
        gvk = found.gvk
        if named.api_version and named.kind:
            gvk = GroupVersionKind.of(named.api_version, named.kind)
        namespace = named.namespace or ("default" if self.kinds.namespaced(found) else None)
        return gvk and ObjectRef(gvk, namespace, named.name)

    def applying(self, found: KubeObject) -> Applying | None:
        """The server-side apply of a manifest to an object that is there already."""
        resource = found.resource
        if found.flavour != "manifest" or resource.action not in ("import", "update", "none"):
            return None
        pretended = self.plan.world.has_applied(resource.address)
        forced = switch(resource.argument("field_manager", "force_conflicts"))
        manifest, ref = to_python(found.meaning.body), self.ref(found)
        if pretended or forced is not False or ref is None or not isinstance(manifest, dict):
            return None
        manager = resource.argument("field_manager", "name")
        return Applying(ref, manifest, manager.text if isinstance(manager, String) else "Terraform")

    @cached_property
    def _recorded_by_name(self) -> dict[Hashable, list[tuple[Address, Meaning]]]:
        recorded: dict[Hashable, list[tuple[Address, Meaning]]] = defaultdict(list)
        for address, entry in self.plan.prior.entries.items():
            if flavour_of(address.resource_type):
                meaning = meaning_of(address.resource_type, recorded_reader(entry))
                recorded[meaning.gvk and meaning.gvk.kind, meaning.name].append((address, meaning))
        return dict(recorded)

    def recorded_elsewhere(self, found: KubeObject) -> list[Address]:
        """The other addresses under which the state holds this same object."""
        key = (found.gvk and found.gvk.kind, found.meaning.name)
        entries, identity = self.plan.prior.entries, self.identity(found)
        return [
            address
            for address, meaning in (self._recorded_by_name.get(key, []) if entries else [])
            if identity is not None
            and address != found.resource.address
            and self.identity(found, meaning) == identity
            and entries[address].provider_alias in (None, found.provider.config.alias)
        ]

    @cached_property
    def problems(self) -> list[tuple[KubeObject, Problem]]:
        """What is wrong inside each manifest."""
        return [(found, p) for found in self.plan.manifests for p in self._problems(found)]

    def _problems(self, found: KubeObject) -> list[Problem]:
        body, status = found.meaning.body, self.kinds.status(found)
        problems = shape_problems(body)
        if status is None or found.gvk is None:
            return problems
        if status.namespaced is not None:
            problems += scope_problems(body, status.namespaced)
        schema = status.coming_schema or status.schema
        computed = found.resource.argument("computed_fields")
        return problems + field_problems(body, found.gvk, schema, computed)


def _about_kinds(objects: list[KubeObject]) -> Questions:
    return Questions(
        kinds={found.gvk for found in objects if found.gvk and found.flavour != "helm"},
        schemas={found.gvk for found in objects if found.gvk and found.flavour == "manifest"},
    )
