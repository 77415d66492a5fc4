"""The object that a resource's arguments, or its entry in a state, describe."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from tfk8s_doctor.config.state import Recorded
from tfk8s_doctor.kube.objects import HELM_RELEASE, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.typed import typed_kind
from tfk8s_doctor.lang.codecs.yaml import Dialect, decode_documents
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Null, Opaque, Seq, String, Value, marked
from tfk8s_doctor.plan.instance import step_into

Flavour: TypeAlias = Literal["manifest", "typed", "kubectl", "helm"]
DEFAULT_NAMESPACE = String("default")
_FLAVOURS: dict[str, Flavour] = {
    "kubernetes_manifest": "manifest",
    "kubectl_manifest": "kubectl",
    "helm_release": "helm",
}


class Meaning(NamedTuple):
    gvk: GroupVersionKind | None
    name: Value
    namespace: Value  # null where none is given and none is implied
    body: Value = NULL  # the whole object, for the resources that take one
    extra_documents: tuple[Value, ...] = ()  # those after the first, which kubectl drops
    error: EvalError | None = None  # why kubectl cannot read its YAML


def flavour_of(resource_type: str) -> Flavour | None:
    """None for a resource that creates no object."""
    return _FLAVOURS.get(resource_type) or ("typed" if typed_kind(resource_type) else None)


def meaning_of(resource_type: str, argument: Callable[[str], Value]) -> Meaning:
    """`argument` reads a resource's block, or its entry in a state."""
    if resource_type == "kubernetes_manifest":
        return _of_body(argument("manifest"))
    if resource_type == "kubectl_manifest":
        return _of_yaml(argument("yaml_body"), argument("override_namespace"))
    if typed := typed_kind(resource_type):
        if "autoscaler" in resource_type:  # its blocks decide which API it calls
            spec = argument("spec")
            given = [n for n in ("metric", "behavior") if step_into(spec, n) not in (NULL, Seq(()))]
            typed = typed_kind(resource_type, given) or typed
        metadata = argument("metadata")
        namespace = _or_default(step_into(metadata, "namespace")) if typed.namespaced else NULL
        return Meaning(typed.gvk, step_into(metadata, "name"), namespace)
    return Meaning(HELM_RELEASE, argument("name"), _or_default(argument("namespace")))


def _or_default(namespace: Value) -> Value:
    return DEFAULT_NAMESPACE if namespace in (NULL, String("")) else namespace


def _of_body(body: Value) -> Meaning:
    version, kind = dig(body, "apiVersion"), dig(body, "kind")
    gvk = None
    if isinstance(version, String) and isinstance(kind, String):
        gvk = GroupVersionKind.of(version.text, kind.text)
    return Meaning(gvk, dig(body, "metadata", "name"), dig(body, "metadata", "namespace"), body)


def _of_yaml(text: Value, override: Value) -> Meaning:
    if not isinstance(text, (String, Opaque)):
        return _of_body(text)
    try:
        decoded = decode_documents(text, Dialect.KUBERNETES)
    except EvalError as error:
        return Meaning(None, NULL, NULL, error=error)
    if decoded is None:
        return _of_body(Opaque(object(), text.origins if isinstance(text, Opaque) else ()))
    documents = [item for item in decoded if not isinstance(item, Null)]
    meaning = _of_body(marked(documents[0], text.sensitive) if documents else NULL)
    namespace = meaning.namespace if override in (NULL, String("")) else override
    return meaning._replace(namespace=namespace, extra_documents=tuple(documents[1:]))


def ref_of(meaning: Meaning, namespaced: bool | None) -> ObjectRef | None:
    """None unless the name and, where one counts, the namespace are known and not secret."""
    namespace = effective_namespace(meaning, namespaced)
    if meaning.gvk is None or not isinstance(meaning.name, String) or not meaning.name.text:
        return None
    if not isinstance(namespace, (String, Null)) or namespace.sensitive or meaning.name.sensitive:
        return None
    text = namespace.text if isinstance(namespace, String) else None
    return ObjectRef(meaning.gvk, text, meaning.name.text)


def effective_namespace(meaning: Meaning, namespaced: bool | None) -> Value:
    if namespaced is None:
        return NULL if meaning.namespace == String("") else meaning.namespace
    return _or_default(meaning.namespace) if namespaced else NULL


def recorded_reader(entry: Recorded) -> Callable[[str], Value]:
    return lambda name: entry.attribute(name) or NULL
