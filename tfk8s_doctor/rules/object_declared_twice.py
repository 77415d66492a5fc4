"""Two instances create one object."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.needs import needs_of
from tfk8s_doctor.inventory.index import InOtherRoot
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.objects import NAMESPACE
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared import chart_clashes
from tfk8s_doctor.rules.shared.spans import name_span
from tfk8s_doctor.rules.symptom import ALREADY_EXISTS, NOT_THE_RELEASES, Symptom

ID = "object-declared-twice"
ORDER_DECIDES = "it depends on which is applied first"


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.declared:
        makers = inventory.owners(obj).declared
        if len(makers) > 1 and next(one for one in makers if one.origin.source == "block") is obj:
            blocks = [one for one in makers if one.origin.source == "block"]
            yield from _among(inventory.plan.graph, blocks)
    yield from _after_helm(inventory)
    yield from chart_clashes.declared_twice(ID, inventory)
    yield from _across_roots(inventory)


def _among(graph: Graph, group: list[KubeObject]) -> Iterator[Finding]:
    def turn(obj: KubeObject) -> tuple[bool, bool, int, bool, str]:
        resource = obj.resource
        depth = len(graph.upstream(resource.node) & nodes)
        return (
            resource.is_new,
            bool(resource.conditions),
            depth,
            not obj.applier.reads_at_apply,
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
            doubts.append(ORDER_DECIDES)
        finding = _finding(second, first, f"{first.address} creates it too")
        yield finding.doubted(*second.resource.conditions, *first.resource.conditions, *doubts)


def _after_helm(inventory: Inventory) -> Iterator[Finding]:
    """`create_namespace` accepts a namespace that exists, so only the other order fails."""
    graph = inventory.plan.graph
    for obj in inventory.index.of_kind(NAMESPACE):
        if not obj.resource.is_new or obj.takes_over:
            continue
        rivals = [
            other
            for other in inventory.owners(obj).declared
            if other.applier.is_release
            and not other.is_rendered
            and not other.resource.excludes(obj.resource)
            and not (other.resource.is_new and _comes_before(graph, obj, other))
        ]
        if not rivals:
            continue
        release = max(rivals, key=lambda other: _comes_before(graph, other, obj))
        doubts = [] if release.origin.certain else ["we cannot see create_namespace"]
        if not _comes_before(graph, release, obj):
            doubts.append(ORDER_DECIDES)
        finding = _finding(obj, release, f"{release.address} creates it too")
        yield finding.doubted(*obj.resource.conditions, *release.resource.conditions, *doubts)


def _across_roots(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.objects if inventory.index.me else ():
        if not obj.resource.is_new or not _insists(obj):
            continue
        rivals = inventory.owners(obj).declared_elsewhere
        if other := next((one for one in rivals if _is_first(inventory, one)), None):
            first, doubts = other.item, list(other.doubts)
            if obj.origin.source == "block" and obj.takes_over:
                doubts.append("the later one takes the object over, and the two undo each other")
            elif first.resource.action == "import" or (
                first.resource.is_new and not _refuses(first)
            ):
                doubts.append("it depends on which root is applied first")
            finding = replace(
                _finding(obj, first, f"{first.address} in the root {other.root} creates it too"),
                related=(Label(first.resource.block.header, f"in the root {other.root}"),),
                advice="Create it in one root. The other needs only its name.",
                replacement=None,
                cause=f"{other.root} {first.resource.node} {obj.resource.node}",
            )
            yield finding.doubted(*obj.resource.conditions, *first.resource.conditions, *doubts)


def _insists(obj: KubeObject) -> bool:
    """Whether it means the object to be its own, rather than just to be there."""
    origin = obj.origin
    asks = obj.applier.adopts(obj.resource.argument, origin) is not False
    return (origin.source == "block" or obj.is_templated) and not asks


def _refuses(obj: KubeObject) -> bool:
    return _insists(obj) and not (obj.origin.source == "block" and obj.takes_over)


def _is_first(inventory: Inventory, other: InOtherRoot[KubeObject]) -> bool:
    """Of two that are both new, only one is reported: that of the root which is applied later."""
    me, theirs = inventory.index.me, inventory.surroundings.inventories[other.member]
    if me is None or not other.item.resource.is_new:
        return other.item.origin.certain
    if not _insists(other.item):
        return False
    unseen = inventory.plan.world.state_unseen, theirs.plan.world.state_unseen
    i_wait = any(need.root == other.root for need in needs_of(inventory))
    they_wait = any(need.root == me.root for need in needs_of(theirs))
    return (unseen[1], i_wait, me.root) > (unseen[0], they_wait, other.root)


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
        terraform_says=second.applier.already_exists,
        advice=advice,
        replacement=replacement,
        cause=f"{first.address} {second.title}",
        first_apply_only=True,
    )


RULE = Rule(
    id=ID,
    summary="Two resources create the same object",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "two resources create the object",
            *ALREADY_EXISTS,
            if_so="Create it once, and pass its name on.",
        ),
        Symptom(
            "apply",
            "Terraform or another release creates the object too",
            *NOT_THE_RELEASES,
            if_so="Create it once: drop the resource, or switch it off in the chart's values.",
        ),
    ),
)
