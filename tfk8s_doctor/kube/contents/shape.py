"""What every manifest needs, whatever its kind."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.kube.contents.problem import Problem, described, is_set
from tfk8s_doctor.lang.values import Map, Null, Opaque, Seq, String, Unknown, Value, ValuePath

_NOT_AN_OBJECT = 'Failed to extract "manifest" attribute value from resource configuration'
_UNRECOGNIZED = "API did not recognize GroupVersionKind from manifest (CRD may not be installed)"
_ONE_EACH = "Give each object a resource instance of its own, with for_each."


def shape_problems(manifest: Value) -> list[Problem]:
    if isinstance(manifest, (Unknown, Opaque)):
        return list(_undecoded(manifest))
    if not isinstance(manifest, Map):
        return [_not_an_object(manifest)]
    kind = manifest.entries.get("kind")
    if isinstance(kind, String) and kind.text.endswith("List") and "items" in manifest.entries:
        message = "The manifest is a list of objects, and the resource takes one"
        says = "resource not found in OpenAPI index"
        if kind.text == "List" or "name" not in _metadata(manifest):
            return [_malformed(("kind",), kind, message, says, _ONE_EACH)]
    return [*_key_problems(manifest), *_name_problems(manifest)]


def scope_problems(manifest: Value, namespaced: bool) -> list[Problem]:
    metadata = manifest.entries.get("metadata") if isinstance(manifest, Map) else None
    if not isinstance(metadata, Map):
        return []
    namespace = metadata.entries.get("namespace")
    if namespaced:
        if namespace is None or isinstance(namespace, Null) or namespace == String(""):
            state = "missing" if namespace is None else "empty"
            message = f"metadata.namespace is {state}, and this kind is namespaced"
            advice = "Set it: unlike kubectl, the provider has no default namespace."
            says = "Namespace required"
            return [_scope(namespace or metadata, message, says, advice, 'namespace = "default"')]
    elif namespace is not None and is_set(namespace):
        message = "metadata.namespace is set, and this kind is cluster-scoped"
        says = "Cluster level resource cannot take namespace"
        return [_scope(namespace, message, says, "Delete the key; null would never settle.", None)]
    elif isinstance(namespace, Opaque):
        message = "metadata.namespace is given, and this kind is cluster-scoped."
        says = "Cluster level resource cannot take namespace"
        advice = "Delete the key: a value fails the plan, and null never settles."
        path = ("metadata", "namespace")
        return [
            Problem("namespace-scope", "warning", "plan", path, namespace, message, says, advice)
        ]
    return []


def _metadata(manifest: Map) -> dict[str, Value]:
    metadata = manifest.entries.get("metadata")
    return dict(metadata.entries) if isinstance(metadata, Map) else {}


def _undecoded(manifest: Unknown | Opaque) -> Iterator[Problem]:
    """Text is wrong whatever it says."""
    if isinstance(manifest, Opaque) and manifest.not_null and manifest.type.kind == "string":
        yield _not_an_object(manifest)


def _not_an_object(manifest: Value) -> Problem:
    says, advice = _NOT_AN_OBJECT, "Write an object with apiVersion, kind and metadata."
    if isinstance(manifest, Null):
        says, advice = "Missing required argument", "To leave the object out, set count to 0."
    elif isinstance(manifest, Seq):
        advice = _ONE_EACH
    elif manifest.type.kind == "string":
        advice = "Wrap the text in yamldecode(), or in jsondecode() if it is JSON."
    message = f"The manifest is {described(manifest)}, not an object"
    return _malformed((), manifest, message, says, advice)


def _key_problems(manifest: Map) -> Iterator[Problem]:
    entries = manifest.entries
    for key in ("apiVersion", "kind", "metadata"):
        value = entries.get(key)
        if value is None:
            written = near_name(key, entries)
            advice = f"Rename {written!r} to {key}." if written else f"Add {key}."
            says = 'Attribute key missing from "manifest" value'
            yield _malformed((key,), manifest, f"The manifest has no {key}", says, advice)
        elif key == "metadata":
            if not isinstance(value, (Map, Unknown, Opaque)):
                message = f"metadata is {described(value)}, not an object"
                says = "Manifest configuration incompatible with resource schema"
                yield _malformed((key,), value, message, says, "Write an object with a name.")
        elif not isinstance(value, (String, Unknown, Opaque)) or value == String(""):
            state = "empty" if value == String("") else f"{described(value)}, not a string"
            yield _malformed((key,), value, f"{key} is {state}", _UNRECOGNIZED, f"Set {key}.")
    if "status" in entries:
        message = "The manifest has a status, which only the cluster may set"
        says = 'Forbidden attribute key in "manifest" value'
        advice = "Delete the key, even if it is empty, or filter it out of the decoded value."
        without = '{ for key, value in manifest : key => value if key != "status" }'
        yield _malformed(("status",), entries["status"], message, says, advice, replacement=without)


def _name_problems(manifest: Map) -> Iterator[Problem]:
    metadata = manifest.entries.get("metadata")
    if not isinstance(metadata, Map):
        return
    name = metadata.entries.get("name")
    if name is None or isinstance(name, Null) or name == String(""):
        message = f"metadata.name is {'missing' if name is None else 'empty'}"
        advice = "Give the object a name."
        if "generateName" in metadata.entries:
            advice = "Give the object a name: the provider cannot use generateName."
        path = ("metadata", "name")
        yield _malformed(path, name or metadata, message, "name is required", advice, "apply")


def _malformed(
    path: ValuePath,
    value: Value,
    message: str,
    says: str,
    advice: str,
    phase: Literal["plan", "apply"] = "plan",
    replacement: str | None = None,
) -> Problem:
    return Problem(
        "manifest-malformed", "error", phase, path, value, f"{message}.", says, advice, replacement
    )


def _scope(value: Value, message: str, says: str, advice: str, fix: str | None) -> Problem:
    path = ("metadata", "namespace")
    return Problem(
        "namespace-scope", "error", "plan", path, value, f"{message}.", says, advice, fix
    )
