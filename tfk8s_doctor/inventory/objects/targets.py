"""The objects that data sources read, and that patching resources change."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.clusters.providers import Providers
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.inventory.objects.kube_object import shown
from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.providers.typed import typed_kind
from tfk8s_doctor.kube.views.cluster import Absent, Applying, CannotTell, ExistingObject, ServedKind
from tfk8s_doctor.lang.values import Map, Null, String, to_python
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.instance import Instance, switch
from tfk8s_doctor.plan.plan import Plan

# The kind that each patches. None where its block names that.
_PATCHES = {
    "kubernetes_annotations": None,
    "kubernetes_labels": None,
    "kubernetes_env": None,
    "kubernetes_config_map_v1_data": GroupVersionKind("", "v1", "ConfigMap"),
    "kubernetes_secret_v1_data": GroupVersionKind("", "v1", "Secret"),
    "kubernetes_node_taint": GroupVersionKind("", "v1", "Node"),
}
# The argument that holds the keys which each sets, and where they go in the object.
_PATCHED_FIELDS = {
    "kubernetes_annotations": ("metadata", "annotations"),
    "kubernetes_labels": ("metadata", "labels"),
    "kubernetes_config_map_v1_data": ("data",),
}


class Target(NamedTuple):
    instance: Instance
    provider: Provider
    config: ObjectConfig

    @property
    def is_patched(self) -> bool:
        return self.instance.block.type == "resource"

    @property
    def title(self) -> str:
        return f"the {self.config.gvk and self.config.gvk.kind} {shown(self.config.name)}"

    @property
    def namespaced(self) -> bool | None:
        kind = self.config.gvk and self.provider.view.kind(self.config.gvk)
        return kind.namespaced if isinstance(kind, ServedKind) else None

    @property
    def ref(self) -> ObjectRef | None:
        """None too for a patch that has been applied."""
        is_needed = self.instance.is_new or not self.is_patched
        return self.config.ref(self.namespaced) if is_needed else None

    @property
    def answer(self) -> ExistingObject | Absent | CannotTell | None:
        return self.ref and self.provider.view.object(self.ref)

    @property
    def applying(self) -> Applying | None:
        """The server-side apply of a new patch, unless it is forced."""
        instance, path = self.instance, _PATCHED_FIELDS.get(self.instance.type)
        if path is None or self.ref is None or switch(instance.argument("force")) is not False:
            return None
        manager, keys = instance.argument("field_manager"), instance.attribute(path[-1])
        if not isinstance(manager, (String, Null)) or not isinstance(keys, Map):
            return None
        patch = to_python(keys)
        for step in reversed(path):
            patch = {step: patch}
        return Applying(
            self.ref, patch, manager.text if isinstance(manager, String) else "Terraform"
        )


def targets_of(plan: Plan, providers: Providers, lookups: list[Instance]) -> Iterator[Target]:
    for instance in (*lookups, *plan.instances(_PATCHES.__contains__)):
        provider, gvk = providers.of(instance), _kind_of(instance)
        if provider and gvk:
            name, namespace = (instance.argument("metadata", key) for key in ("name", "namespace"))
            yield Target(instance, provider, ObjectConfig(gvk, name, namespace))


def _kind_of(instance: Instance) -> GroupVersionKind | None:
    if typed := typed_kind(instance.type):
        return typed.gvk
    if instance.type not in (*_PATCHES, "kubernetes_resource"):
        return None
    version, kind = instance.argument("api_version"), instance.argument("kind")
    if isinstance(version, String) and isinstance(kind, String):
        return GroupVersionKind.of(version.text, kind.text)
    return _PATCHES.get(instance.type)
