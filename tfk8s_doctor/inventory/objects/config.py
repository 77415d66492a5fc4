"""The object that a resource's arguments, or its entry in a state, describe."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal

from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Null, String, Value, once_for
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span

DEFAULT_NAMESPACE = String("default")


class ObjectConfig(NamedTuple):
    gvk: GroupVersionKind | None
    name: Value
    namespace: Value  # null where none is given and none is implied
    body: Value = NULL  # the whole object, for the resources that take one
    extra_documents: tuple[Value, ...] = ()  # those after the first, which kubectl drops
    error: EvalError | None = None  # why kubectl cannot read its YAML

    @classmethod
    def of(cls, body: Value) -> ObjectConfig:
        return once_for(body, cls._of)

    @classmethod
    def _of(cls, body: Value) -> ObjectConfig:
        version, kind = dig(body, "apiVersion"), dig(body, "kind")
        gvk = None
        if isinstance(version, String) and isinstance(kind, String):
            gvk = GroupVersionKind.of(version.text, kind.text)
        return cls(gvk, dig(body, "metadata", "name"), dig(body, "metadata", "namespace"), body)

    def effective_namespace(self, namespaced: bool | None) -> Value:
        if namespaced is None:
            return NULL if self.namespace == String("") else self.namespace
        return or_default(self.namespace) if namespaced else NULL

    def ref(self, namespaced: bool | None) -> ObjectRef | None:
        """None unless the name and, where one counts, the namespace are known and not secret."""
        name, namespace = self.name, self.effective_namespace(namespaced)
        if self.gvk is None or not isinstance(name, String) or not name.text:
            return None
        if not isinstance(namespace, (String, Null)) or namespace.sensitive or name.sensitive:
            return None
        text = namespace.text if isinstance(namespace, String) else None
        return ObjectRef(self.gvk, text, name.text)

    def identity(self, namespaced: bool | None) -> Hashable:
        """Equal for two descriptions of one object in a cluster. None without a kind or name."""
        gvk, name = self.gvk, self.name
        if gvk is None or _is_blank(name) or name.type.kind not in ("string", "dynamic"):
            return None
        return gvk.group, gvk.kind, self.effective_namespace(namespaced), name


class ObjectOrigin(NamedTuple):
    """Which part of a resource makes an object."""

    source: Literal["block", "chart", "create_namespace"] = "block"
    certain: bool = True  # False where that depends on a value that we cannot see
    # The rest is for an object that Helm rendered, which has a body.
    template: Span | None = None
    in_crds_folder: bool = False  # Helm makes it if it is absent, and never upgrades or deletes it
    hooks: tuple[str, ...] = ()  # "pre-install": Helm makes it anew each time, and owns it never
    kept: bool = False  # it stays when the release, or its template, goes

    @property
    def is_outside_release(self) -> bool:
        """Helm creates a hook or what is in crds/, and the release does not own it."""
        return bool(self.hooks) or self.in_crds_folder


def or_default(namespace: Value) -> Value:
    return DEFAULT_NAMESPACE if _is_blank(namespace) else namespace


def _is_blank(name: Value) -> bool:
    return not name.text if isinstance(name, String) else isinstance(name, Null)
