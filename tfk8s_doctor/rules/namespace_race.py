"""Nothing makes an object wait for the namespace that the same run creates."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate, product

from tfk8s_doctor.config.module import is_proxy
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, shown
from tfk8s_doctor.model.edits import Edit
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.block_edits import siblings_of, with_dependency
from tfk8s_doctor.rules.shared.charts import from_chart, in_other_namespaces
from tfk8s_doctor.rules.shared.spans import namespace_span
from tfk8s_doctor.rules.symptom import NO_SUCH_NAMESPACE, Symptom

ID = "namespace-race"
_OWN_NAMESPACE = (
    "Create the namespace with a resource of its own, and make this and the release wait for it."
    " This must not wait for the release, which waits for pods that may need it."
)
_NEEDED_BY_NO_POD = {
    "HorizontalPodAutoscaler",
    "Ingress",
    "PodDisruptionBudget",
    "PodMonitor",
    "PrometheusRule",
    "ServiceMonitor",
}
_WITH_PODS = {"DaemonSet", "Deployment", "Job", "Pod", "ReplicationController", "StatefulSet"}
_WITHOUT_PODS = {
    "ClusterRole",
    "ClusterRoleBinding",
    "ConfigMap",
    "CustomResourceDefinition",
    "LimitRange",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "Role",
    "RoleBinding",
    "Secret",
    "ServiceAccount",
}


def check(inventory: Inventory) -> Iterator[Finding]:
    graph, blocks = inventory.plan.graph, cache(partial(_by_block, inventory))
    for obj in (*inventory.declared, *in_other_namespaces(inventory)):
        placement = inventory.namespace_of(obj) if obj.resource.is_new else None
        if placement is None or not placement.is_new:
            continue
        node, makers = obj.resource.node, placement.creators
        if any(m.resource is obj.resource or graph.needs(node, m.resource.node) for m in makers):
            continue
        maker = min(
            makers,
            key=lambda m: (node in graph.upstream(m.resource.node), m.origin.source != "block"),
        )
        namespace = f"the namespace {shown(placement.name)}"
        may_hang = _may_be_needed(inventory, obj, maker)
        advice, replacement, edits = (
            (_OWN_NAMESPACE, None, ()) if may_hang else _advice(inventory, obj, maker, blocks())
        )
        why = f"nothing makes it wait for {maker.address}"
        why = f"{maker.address} creates it in the same apply" if may_hang else why
        finding = Finding(
            rule=ID,
            severity="warning",
            phase="apply",
            address=obj.address,
            message=(f"{sentence(obj.title)} may be applied before {namespace} exists: {why}."),
            primary=Label(namespace_span(obj), "does not wait for the namespace"),
            related=(Label(maker.resource.block.header, f"creates {namespace}"),),
            terraform_says="namespaces not found",
            advice=advice,
            replacement=replacement,
            edits=edits,
            apply_first=() if may_hang else (maker.resource.target,),
            prerequisite="namespace",
            cause=maker.resource.node,
            first_apply_only=True,
        )
        finding = from_chart(finding, obj) if obj.is_rendered else finding
        if node not in graph.upstream(maker.resource.node):
            yield finding
            continue
        backwards = replace(
            finding,
            severity="error",
            message=f"{sentence(obj.title)} is applied before {namespace} exists,"
            f" since {maker.address}, which creates it, waits for this object.",
            advice=_OWN_NAMESPACE
            if may_hang
            else "Turn the dependency round, so that the namespace comes first.",
            replacement=None,
            edits=(),
        )
        doubts = [] if maker.origin.certain else ["we cannot see create_namespace"]
        if maker.origin.source != "block":  # a release takes a namespace that exists
            others = inventory.owners(maker).declared_elsewhere
            doubts += [f"the root {other.root} may have created it" for other in others[:1]]
        yield backwards.doubted(*obj.resource.conditions, *maker.resource.conditions, *doubts)


def _may_be_needed(inventory: Inventory, obj: KubeObject, other: KubeObject) -> bool:
    """By pods of `other`, which waits until they are ready. `obj` then must not wait for it."""
    if obj.gvk and obj.gvk.kind in _NEEDED_BY_NO_POD:
        return False
    if not other.applier.is_release:
        return other.gvk is None or other.gvk.kind in _WITH_PODS
    installers = (one for one in inventory.installers.configured if one.instance is other.resource)
    if obj.gvk and any(one.covers(obj.gvk) for one in installers):
        return False  # it cannot exist any earlier
    kinds = [
        one.gvk and one.gvk.kind for one in inventory.brought_by(other.address) if one.is_rendered
    ]
    return not kinds or not set(kinds) <= _WITHOUT_PODS


def _by_block(inventory: Inventory) -> dict[str, list[KubeObject]]:
    """An object for each resource and kind, under that resource and each module around it."""
    found: dict[str, list[KubeObject]] = defaultdict(list)
    for obj in {(one.resource.node, one.gvk): one for one in inventory.declared}.values():
        for block in accumulate((step.name for step in obj.address.steps), "{}.{}".format):
            found[block].append(obj)
    return found


def _advice(
    inventory: Inventory, obj: KubeObject, maker: KubeObject, by_block: dict[str, list[KubeObject]]
) -> tuple[str, str | None, tuple[Edit, ...]]:
    graph = inventory.plan.graph
    waiter, awaited, above = siblings_of(obj.resource.node, maker.resource.node)
    if waiter == awaited:
        return (
            "Instances of one block cannot wait for each other: give the namespace its own.",
            None,
            (),
        )
    # depends_on makes all of the one wait for all of the other.
    pairs = product(by_block[above + waiter], by_block[above + awaited])
    other = graph.nodes[above + awaited]
    is_unread = other.kind == "module" and any(inner.unread for inner in other.owner.walk())
    if is_unread or any(_may_be_needed(inventory, *pair) for pair in pairs):
        if maker.applier.is_release:
            return _OWN_NAMESPACE, None, ()
        advice = (
            f"Take the namespace's name from {maker.resource.node}, through an output if need be."
            f" Do not wait for all of {awaited}: its pods may need what {waiter} holds."
        )
        return advice, None, ()
    advice = f"Take the namespace's name from {awaited}, or add this to {waiter}:"
    block = _able_to_wait(graph, above + waiter, above + awaited)
    return advice, f"depends_on = [{awaited}]", with_dependency(block, awaited) if block else ()


def _able_to_wait(graph: Graph, waiter: str, awaited: str) -> Block | None:
    """depends_on defers a module's data sources, and is refused if it configures a provider."""
    if any(f"{name}.".startswith(f"{waiter}.") for name in graph.upstream(awaited)):
        return None
    node = graph.nodes[waiter]
    if node.kind == "resource":
        return node.owner.module.resources[node.name]
    for inner in node.owner.walk():
        reads = any(name.startswith("data.") for name in inner.module.resources)
        if inner.unread or reads or not all(map(is_proxy, inner.module.providers.values())):
            return None
    return node.owner.call


RULE = Rule(
    id=ID,
    summary="Nothing makes an object wait for its new namespace",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "the object does not wait for its namespace",
            NO_SUCH_NAMESPACE,
            if_so="Take the name from the namespace's resource, or add depends_on.",
        ),
    ),
)
