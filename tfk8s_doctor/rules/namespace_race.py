"""Nothing makes an object wait for the namespace that the same run creates."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.waits.requirements import requirements_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, shown
from tfk8s_doctor.model.edits import Edit
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.block_edits import siblings_of, with_dependency
from tfk8s_doctor.rules.shared.charts import from_chart, in_other_namespaces
from tfk8s_doctor.rules.shared.races import able_to_wait, may_hang
from tfk8s_doctor.rules.shared.spans import namespace_span
from tfk8s_doctor.rules.symptom import NO_SUCH_NAMESPACE, Symptom

ID = "namespace-race"
_OWN_NAMESPACE = (
    "Create the namespace with a resource of its own, and make this and the release wait for it."
    " This must not wait for the release, which waits for pods that may need it."
)


def check(inventory: Inventory) -> Iterator[Finding]:
    graph = inventory.plan.graph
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
        is_needed = requirements_of(inventory).may_wait_for(maker, obj)
        advice, replacement, edits = (
            (_OWN_NAMESPACE, None, ()) if is_needed else _advice(inventory, obj, maker)
        )
        why = f"nothing makes it wait for {maker.address}"
        why = f"{maker.address} creates it in the same apply" if is_needed else why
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
            apply_first=() if is_needed else (maker.resource.target,),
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
            if is_needed
            else "Turn the dependency round, so that the namespace comes first.",
            replacement=None,
            edits=(),
        )
        doubts = [] if maker.origin.certain else ["we cannot see create_namespace"]
        if maker.origin.source != "block":  # a release takes a namespace that exists
            others = inventory.owners(maker).declared_elsewhere
            doubts += [f"the root {other.root} may have created it" for other in others[:1]]
        yield backwards.doubted(*obj.resource.conditions, *maker.resource.conditions, *doubts)


def _advice(
    inventory: Inventory, obj: KubeObject, maker: KubeObject
) -> tuple[str, str | None, tuple[Edit, ...]]:
    graph = inventory.plan.graph
    waiter, awaited, above = siblings_of(obj.resource.node, maker.resource.node)
    if waiter == awaited:
        return (
            "Instances of one block cannot wait for each other: give the namespace its own.",
            None,
            (),
        )
    if may_hang(inventory, obj.resource.node, maker.resource.node):
        if maker.applier.is_release:
            return _OWN_NAMESPACE, None, ()
        advice = (
            f"Take the namespace's name from {maker.resource.node}, through an output if need be."
            f" Do not wait for all of {awaited}: its pods may need what {waiter} holds."
        )
        return advice, None, ()
    advice = f"Take the namespace's name from {awaited}, or add this to {waiter}:"
    block = able_to_wait(graph, above + waiter, above + awaited)
    return advice, f"depends_on = [{awaited}]", with_dependency(block, awaited) if block else ()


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
