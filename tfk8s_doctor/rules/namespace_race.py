"""Nothing makes an object wait for the namespace that the same run creates."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects import KubeObject, shown
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import from_chart, in_other_namespaces
from tfk8s_doctor.rules.shared.spans import namespace_span

ID = "namespace-race"


def check(inventory: Inventory) -> Iterator[Finding]:
    graph = inventory.plan.graph
    for obj in (*inventory.declared, *in_other_namespaces(inventory)):
        placement = inventory.namespaces.of(obj) if obj.resource.is_new else None
        if placement is None or not placement.is_new:
            continue
        node, makers = obj.resource.node, placement.creators
        if any(m.resource is obj.resource or graph.needs(node, m.resource.node) for m in makers):
            continue
        maker = min(makers, key=lambda other: graph.needs(other.resource.node, node))
        namespace = f"the namespace {shown(placement.name)}"
        advice, replacement = _advice(obj, maker)
        finding = Finding(
            rule=ID,
            severity="warning",
            phase="apply",
            address=obj.address,
            message=(
                f"{sentence(obj.title)} may be applied before {namespace} exists:"
                f" nothing makes it wait for {maker.address}."
            ),
            primary=Label(namespace_span(obj), "does not wait for the namespace"),
            related=(Label(maker.resource.block.header, f"creates {namespace}"),),
            terraform_says="namespaces not found",
            advice=advice,
            replacement=replacement,
            apply_first=(maker.resource.target,),
            prerequisite="namespace",
            cause=maker.resource.node,
            first_apply_only=True,
        )
        finding = from_chart(finding, obj) if obj.is_rendered else finding
        if not graph.needs(maker.resource.node, node):
            yield finding
            continue
        backwards = replace(
            finding,
            severity="error",
            message=f"{sentence(obj.title)} is applied before {namespace} exists,"
            f" since {maker.address}, which creates it, waits for this object.",
            advice="Turn the dependency round, so that the namespace comes first.",
            replacement=None,
        )
        doubts = [] if maker.origin.certain else ["we cannot see create_namespace"]
        yield backwards.doubted(*obj.resource.conditions, *maker.resource.conditions, *doubts)


def _advice(obj: KubeObject, maker: KubeObject) -> tuple[str, str | None]:
    user, other = obj.resource.node.split("."), maker.resource.node.split(".")
    if user == other:
        return (
            "Instances of one block cannot wait for each other: give the namespace its own.",
            None,
        )
    pairs = zip(
        zip(user[::2], user[1::2], strict=True),
        zip(other[::2], other[1::2], strict=True),
        strict=False,
    )
    waiter, awaited = next((".".join(a), ".".join(b)) for a, b in pairs if a != b)
    advice = f"Take the namespace's name from {awaited}, or add this to {waiter}:"
    return advice, f"depends_on = [{awaited}]"


RULE = Rule(
    id=ID,
    summary="Nothing makes an object wait for its new namespace",
    check=check,
)
