"""A namespace is missing, or is given to a cluster-scoped kind."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.contents.fault import Cure, Fault, is_set
from tfk8s_doctor.lang.values import Map, Null, Opaque, String, Value
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.rules.rule import Outcome, Rule
from tfk8s_doctor.rules.shared.contents import content_finding
from tfk8s_doctor.rules.symptom import Symptom

ID = "namespace-scope"
_PATH = ("metadata", "namespace")
_NOT_TAKEN = "Cluster level resource cannot take namespace"
_DROP = Cure(drop="always")


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.manifests:
        if (namespaced := inventory.kinds.namespaced(obj)) is not None:
            for fault in scope_faults(obj.config.body, namespaced):
                yield content_finding(obj, fault, RULE)


def scope_faults(manifest: Value, namespaced: bool) -> Iterator[Fault]:
    metadata = manifest.entries.get("metadata") if isinstance(manifest, Map) else None
    if not isinstance(metadata, Map):
        return
    namespace = metadata.entries.get("namespace")
    if namespaced:
        if namespace is None or isinstance(namespace, Null) or namespace == String(""):
            state = "missing" if namespace is None else "empty"
            message = f"metadata.namespace is {state}, and this kind is namespaced."
            advice = "Set it: unlike kubectl, the provider has no default namespace."
            fix = 'namespace = "default"'
            yield Fault("missing-namespace", _PATH, namespace or metadata, message, advice, fix)
    elif namespace is not None and is_set(namespace):
        message = "metadata.namespace is set, and this kind is cluster-scoped."
        advice = "Delete the key; null would never settle."
        yield Fault("stray-namespace", _PATH, namespace, message, advice, cure=_DROP)
    elif isinstance(namespace, Opaque):
        message = "metadata.namespace is given, and this kind is cluster-scoped."
        advice = "Delete the key: a value fails the plan, and null never settles."
        yield Fault("perhaps-stray-namespace", _PATH, namespace, message, advice, cure=_DROP)


RULE = Rule(
    id=ID,
    summary="A namespace is missing, or is given to a cluster-scoped kind",
    check=check,
    needs="schema",
    outcomes={
        "missing-namespace": Outcome("error", "plan", "Namespace required"),
        "stray-namespace": Outcome("error", "plan", _NOT_TAKEN),
        "perhaps-stray-namespace": Outcome("warning", "plan", _NOT_TAKEN),
    },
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
            _NOT_TAKEN,
            cure="Delete metadata.namespace; null would never settle.",
        ),
    ),
)
