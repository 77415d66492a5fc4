"""A namespace is missing, or is given to a cluster-scoped kind."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.contents.fault import Cure
from tfk8s_doctor.kube.contents.problem import Problem, is_set
from tfk8s_doctor.lang.values import Map, Null, Opaque, String, Value
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.contents import content_finding
from tfk8s_doctor.rules.symptom import Symptom

ID = "namespace-scope"
_DROP = Cure(drop="always")


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.manifests:
        if (namespaced := inventory.kinds.namespaced(obj)) is not None:
            yield from (
                content_finding(obj, p) for p in scope_problems(obj.config.body, namespaced)
            )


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
        problem = _scope(namespace, message, says, "Delete the key; null would never settle.", None)
        return [replace(problem, cure=_DROP)]
    elif isinstance(namespace, Opaque):
        message = "metadata.namespace is given, and this kind is cluster-scoped."
        says = "Cluster level resource cannot take namespace"
        advice = "Delete the key: a value fails the plan, and null never settles."
        path = ("metadata", "namespace")
        return [Problem(ID, "warning", "plan", path, namespace, message, says, advice, cure=_DROP)]
    return []


def _scope(value: Value, message: str, says: str, advice: str, fix: str | None) -> Problem:
    path = ("metadata", "namespace")
    return Problem(ID, "error", "plan", path, value, f"{message}.", says, advice, fix)


RULE = Rule(
    id=ID,
    summary="A namespace is missing, or is given to a cluster-scoped kind",
    check=check,
    needs="schema",
    symptoms=(
        Symptom(
            "plan",
            "the kind is namespaced, and the manifest has no namespace",
            "Namespace required",
            cure="Set metadata.namespace: unlike kubectl, the provider has no default.",
        ),
        Symptom(
            "plan",
            "the kind is cluster-scoped, and the manifest has a namespace",
            "Cluster level resource cannot take namespace",
            cure="Delete metadata.namespace; null would never settle.",
        ),
    ),
)
