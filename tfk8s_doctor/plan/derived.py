"""Attributes that a Kubernetes provider works out from the manifest while it plans."""

from __future__ import annotations

from collections.abc import Callable

from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import (
    Map,
    Null,
    Opaque,
    Origin,
    Seq,
    String,
    Unknown,
    Value,
    ValuePath,
)
from tfk8s_doctor.plan.attributes import subject_of
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.meaning import meaning_of

_KUBECTL_FIELDS = {
    "api_version": ("apiVersion",),
    "kind": ("kind",),
    "name": ("metadata", "name"),
}


def derived(resource: Instance, name: str, computed: Callable[[ValuePath], Value]) -> Value | None:
    """`computed` gives a value that only the server can tell. None for any other attribute."""
    if resource.type == "kubernetes_manifest" and name == "object":
        return _object(resource, resource.argument("manifest"), ("object",), computed)
    if resource.type != "kubectl_manifest" or name not in (*_KUBECTL_FIELDS, "namespace"):
        return None
    meaning = meaning_of(resource.type, resource.argument)
    value = meaning.namespace if name == "namespace" else dig(meaning.body, *_KUBECTL_FIELDS[name])
    if isinstance(meaning.body, Unknown):
        return computed((name,))
    return String(value.text) if isinstance(value, String) else None


def _object(
    resource: Instance, given: Value, path: ValuePath, computed: Callable[[ValuePath], Value]
) -> Value:
    """What the manifest sets is planned as it is, and the server fills in the rest."""
    by_default = path in (("object", "metadata", "labels"), ("object", "metadata", "annotations"))
    if isinstance(given, Null) or (by_default and "computed_fields" not in resource.argument_names):
        return computed(path)
    if isinstance(given, Seq):
        items = (_object(resource, v, (*path, at), computed) for at, v in enumerate(given.items))
        return Seq(tuple(items), kind_certain=False, sensitive=given.sensitive)
    if not isinstance(given, Map):
        return given

    def member(name: str) -> Value:
        return _object(resource, dig(given, name), (*path, name), computed)

    origin = Origin("other", subject_of(resource, path), "is used as a whole")
    return Opaque((resource.address, path), (origin,), not_null=True, member=member)
