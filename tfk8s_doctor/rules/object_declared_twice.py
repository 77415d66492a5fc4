"""Two instances create one object."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects import KubeObject
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.spans import name_span

ID = "object-declared-twice"


def check(inventory: Inventory) -> Iterator[Finding]:
    plan = inventory.plan
    groups: dict[Hashable, list[KubeObject]] = defaultdict(list)
    for obj in inventory.declared:
        if (identity := inventory.identity(obj)) is not None:
            groups[inventory.cluster_of(obj), identity].append(obj)
    for group in groups.values():
        if len(group) > 1:
            yield from _among(plan.graph, group)
    yield from _after_helm(inventory)


def _among(graph: Graph, group: list[KubeObject]) -> Iterator[Finding]:
    def turn(obj: KubeObject) -> tuple[bool, bool, int, bool, str]:
        resource = obj.resource
        depth = len(graph.upstream(resource.node) & nodes)
        return (
            resource.is_new,
            bool(resource.conditions),
            depth,
            not obj.style.reads_at_apply,
            str(obj.address),
        )

    nodes = {obj.resource.node for obj in group}
    ordered = sorted(group, key=turn)
    for position, second in enumerate(ordered):
        earlier = (ordered[at] for at in range(position))
        first = next((o for o in earlier if not o.resource.excludes(second.resource)), None)
        if first is None or not second.resource.is_new:
            continue
        doubts = []
        if second.takes_over:
            doubts.append("the later one takes the object over, and the two undo each other")
        elif first.takes_over and not _comes_before(graph, first, second):
            doubts.append("it depends on which is applied first")
        finding = _finding(second, first, f"{first.address} creates it too")
        yield finding.doubted(*second.resource.conditions, *first.resource.conditions, *doubts)


def _after_helm(inventory: Inventory) -> Iterator[Finding]:
    """`create_namespace` accepts a namespace that exists, so only the other order fails."""
    graph = inventory.plan.graph
    for creators in inventory.namespaces.creators.values():
        for obj in (one for one in creators if one.resource.is_new and not one.takes_over):
            rivals = [
                other
                for other in creators
                if other.style.is_release
                and not other.is_rendered
                and not other.resource.excludes(obj.resource)
                and not (other.resource.is_new and _comes_before(graph, obj, other))
            ]
            if not rivals:
                continue
            release = max(rivals, key=lambda other: _comes_before(graph, other, obj))
            doubts = [] if release.origin.certain else ["we cannot see create_namespace"]
            if not _comes_before(graph, release, obj):
                doubts.append("it depends on which is applied first")
            finding = _finding(obj, release, f"{release.address} creates it too")
            yield finding.doubted(*obj.resource.conditions, *release.resource.conditions, *doubts)


def _comes_before(graph: Graph, one: KubeObject, other: KubeObject) -> bool:
    return not one.resource.is_new or graph.needs(other.resource.node, one.resource.node)


def _finding(second: KubeObject, first: KubeObject, why: str) -> Finding:
    advice = "Create it once, and pass its name to whatever else needs it."
    replacement = None
    if first.origin.source != "block":
        advice = f"Make {first.resource.node} wait for the namespace, and set in it:"
        replacement = "create_namespace = false"
    elif second.resource.block is first.resource.block and second.resource.scope.caller:
        advice = "Create it once, outside the module, and pass its name in. Or let one call own it:"
        replacement = "count = var.create ? 1 : 0"
    elif (
        first.resource.scope is second.resource.scope
        and first.resource.node != second.resource.node
    ):
        kept = first.resource.address.steps[-1].name
        advice = f"Create it once: delete this one, and make whatever needs it wait for {kept}:"
        replacement = f"depends_on = [{kept}]"
    callers = [obj.resource.scope.node.call for obj in (first, second)]
    related = [
        Label(call.header, "calls the module")
        for call in callers
        if call and callers[0] is not callers[1]
    ]
    if first.resource.block is not second.resource.block:
        related.insert(0, Label(first.resource.block.header, "creates it too"))
    return Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=second.address,
        message=f"{second.address} creates {second.title}, and {why}.",
        primary=Label(name_span(second), f"creates {second.title}"),
        related=tuple(related),
        terraform_says=second.style.already_exists,
        advice=advice,
        replacement=replacement,
        cause=f"{first.address} {second.title}",
        first_apply_only=True,
    )


RULE = Rule(
    id=ID,
    summary="Two resources create the same object",
    check=check,
)
