"""Import IDs, as each provider reads them."""

from __future__ import annotations

from dataclasses import dataclass

from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.typed import typed_kind

_DEFAULT_NAMESPACE = "default"
_WITHOUT_IMPORTER = ("kubernetes_endpoint_slice_v1",)
_MANIFEST_KEYS = {"apiVersion", "kind", "namespace", "name"}


@dataclass(frozen=True)
class ImportedObject:
    """What an ID says. Without a namespace, a namespaced kind is looked for in "default"."""

    api_version: str | None
    kind: str | None
    namespace: str | None
    name: str

    def names(self, ref: ObjectRef) -> bool:
        """Whether this is that object. Every version of a group serves the same objects."""
        group = GroupVersionKind.of(self.api_version or ref.gvk.api_version, "").group
        return (
            (group, self.name) == (ref.gvk.group, ref.name)
            and self.kind in (None, ref.gvk.kind)
            and ref.namespace in (None, self.namespace or _DEFAULT_NAMESPACE)
        )


def import_id(resource_type: str, ref: ObjectRef) -> str:
    """The ID that imports the object, where `can_import` holds."""
    gvk, namespace, name = ref
    if resource_type == "kubernetes_manifest":
        scope = f"namespace={namespace}," if namespace else ""
        return f"apiVersion={gvk.api_version},kind={gvk.kind},{scope}name={name}"
    if resource_type == "kubectl_manifest":
        return "//".join([gvk.api_version, gvk.kind, name, *([namespace] if namespace else [])])
    typed = typed_kind(resource_type)
    if typed is not None and not typed.namespaced:
        return name
    return f"{namespace or _DEFAULT_NAMESPACE}/{name}"


def can_import(resource_type: str, ref: ObjectRef) -> bool:
    """False for a type with no importer, and for a name that holds the ID's own separators."""
    parsed = parse_import_id(resource_type, import_id(resource_type, ref))
    return resource_type not in _WITHOUT_IMPORTER and parsed is not None and parsed.names(ref)


def parse_import_id(resource_type: str, text: str) -> ImportedObject | None:
    """None if the ID can name no object, or the type is not one that we know."""
    if resource_type == "kubernetes_manifest":
        return _parse_manifest_id(text)
    if resource_type == "kubectl_manifest":
        return _parse_kubectl_id(text)
    typed = typed_kind(resource_type)
    if typed is None and resource_type != "helm_release":
        return None
    namespaced = typed is None or typed.namespaced
    parts = text.split("/")
    if len(parts) != (2 if namespaced else 1) or not all(parts):
        return None
    return ImportedObject(None, None, parts[0] if namespaced else None, parts[-1])


def _parse_manifest_id(text: str) -> ImportedObject | None:
    pairs = [part.split("=") for part in text.split(",")]
    if len(pairs) > 4 or any(len(pair) != 2 or pair[0] not in _MANIFEST_KEYS for pair in pairs):
        return None
    fields = {pair[0]: pair[1] for pair in pairs}
    if not all(fields.get(key) for key in ("apiVersion", "kind", "name")):
        return None
    namespace = fields.get("namespace") or None
    return ImportedObject(fields["apiVersion"], fields["kind"], namespace, fields["name"])


def _parse_kubectl_id(text: str) -> ImportedObject | None:
    parts = text.split("//")
    if len(parts) not in (3, 4) or not all(parts[:3]):
        return None
    namespace = parts[3] if len(parts) == 4 else ""
    return ImportedObject(parts[0], parts[1], namespace or None, parts[2])
