"""Two instances create one object."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from tfk8s_doctor.kube.objects import NAMESPACE
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.plan.objects import KubeObject
from tfk8s_doctor.plan.releases import switch
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.object_exists import refusal
from tfk8s_doctor.rules.rule import Rule, hedged
from tfk8s_doctor.rules.shared.spans import name_span

ID = "object-declared-twice"


def check(survey: Survey) -> Iterator[Finding]:
    plan = survey.plan
    groups: dict[Hashable, list[KubeObject]] = defaultdict(list)
    for found in plan.objects:
        if (identity := survey.identity(found)) is not None:
            groups[plan.cluster_of(found.provider), identity].append(found)
    for group in groups.values():
        if len(group) > 1:
            yield from _among(plan.graph, group)
    yield from _after_helm(survey)


def _among(graph: Graph, group: list[KubeObject]) -> Iterator[Finding]:
    def turn(found: KubeObject) -> tuple[bool, bool, int, bool, str]:
        resource = found.resource
        depth = len(graph.upstream(resource.node) & nodes)
        return (
            resource.is_new,
            bool(resource.conditions),
            depth,
            found.flavour != "kubectl",
            found.address,
        )

    nodes = {found.resource.node for found in group}
    ordered = sorted(group, key=turn)
    for position, second in enumerate(ordered):
        earlier = (ordered[at] for at in range(position))
        first = next((o for o in earlier if not o.resource.excludes(second.resource)), None)
        if first is None or not second.resource.is_new:
            continue
        doubts = []
        if _takes_over(second):
            doubts.append("the later one takes the object over, and the two undo each other")
        elif _takes_over(first) and not _comes_before(graph, first, second):
            doubts.append("it depends on which is applied first")
        finding = _finding(second, first, f"{first.address} creates it too")
        yield hedged(finding, (*second.resource.conditions, *first.resource.conditions), doubts)


def _after_helm(survey: Survey) -> Iterator[Finding]:
    """`create_namespace` accepts a namespace that exists, so only the other order fails."""
    graph = survey.plan.graph
    for creators in survey.namespaces.creators.values():
        declared = (
            c.maker for c in creators if c.maker.gvk == NAMESPACE and not _takes_over(c.maker)
        )
        for found in (maker for maker in declared if maker.resource.is_new):
            rivals = [
                creator
                for creator in creators
                if creator.maker.flavour == "helm"
                and not creator.maker.resource.excludes(found.resource)
                and not (
                    creator.maker.resource.is_new and _comes_before(graph, found, creator.maker)
                )
            ]
            if not rivals:
                continue
            release, _, certain = max(rivals, key=lambda c: _comes_before(graph, c.maker, found))
            doubts = [] if certain else ["we cannot see create_namespace"]
            if not _comes_before(graph, release, found):
                doubts.append("it depends on which is applied first")
            finding = _finding(found, release, f"{release.address} creates it too")
            yield hedged(
                finding, (*found.resource.conditions, *release.resource.conditions), doubts
            )


def _takes_over(found: KubeObject) -> bool:
    upgrades = found.flavour == "helm" and switch(found.resource.argument("upgrade_install"))
    return found.flavour == "kubectl" or upgrades is not False


def _comes_before(graph: Graph, one: KubeObject, other: KubeObject) -> bool:
    return not one.resource.is_new or graph.needs(other.resource.node, one.resource.node)


def _finding(second: KubeObject, first: KubeObject, why: str) -> Finding:
    advice = "Create it once, and pass its name to whatever else needs it."
    replacement = None
    if first.flavour == "helm" != second.flavour:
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
    callers = [found.resource.scope.node.call for found in (first, second)]
    related = [
        Label(call.header, "calls the module")
        for call in callers
        if call and callers[0] is not callers[1]
    ]
    if first.resource.block is not second.resource.block:
        related.insert(0, Label(first.resource.block.header, "creates it too"))
    return Finding(
        ID,
        "error",
        "apply",
        second.address,
        f"{second.address} creates {second.title}, and {why}.",
        Label(name_span(second), f"creates {second.title}"),
        tuple(related),
        refusal(second),
        advice,
        replacement,
        cause=f"{first.address} {second.title}",
        first_apply_only=True,
    )


RULE = Rule(ID, "Two resources create the same object", check)
