"""Nothing makes an object wait for the namespace that the same run creates."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.objects import KubeObject, shown
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import Rule, hedged, sentence
from tfk8s_doctor.rules.shared.spans import namespace_span

ID = "namespace-race"


def check(survey: Survey) -> Iterator[Finding]:
    graph = survey.plan.graph
    for found in survey.plan.objects:
        placement = survey.namespaces.of(found) if found.resource.is_new else None
        if placement is None or not placement.is_new:
            continue
        node, makers = found.resource.node, [creator.maker for creator in placement.creators]
        if any(maker is found or graph.needs(node, maker.resource.node) for maker in makers):
            continue
        maker = min(makers, key=lambda other: graph.needs(other.resource.node, node))
        namespace = f"the namespace {shown(placement.name)}"
        finding = Finding(
            ID,
            "warning",
            "apply",
            found.address,
            f"{sentence(found.title)} may be applied before {namespace} exists:"
            f" nothing makes it wait for {maker.address}.",
            Label(namespace_span(found), "does not wait for the namespace"),
            (Label(maker.resource.block.header, f"creates {namespace}"),),
            "namespaces not found",
            *_cure(found, maker),
            apply_first=(str(maker.resource.target),),
            cause=maker.resource.node,
            first_apply_only=True,
        )
        if not graph.needs(maker.resource.node, node):
            yield finding
            continue
        backwards = replace(
            finding,
            severity="error",
            message=f"{sentence(found.title)} is applied before {namespace} exists,"
            f" since {maker.address}, which creates it, waits for this object.",
            advice="Turn the dependency round, so that the namespace comes first.",
            replacement=None,
        )
        # Helm accepts a namespace that is there already, and one may be.
        doubts = [] if maker.flavour in ("typed", "manifest") else ["it may exist already"]
        yield hedged(backwards, (*found.resource.conditions, *maker.resource.conditions), doubts)


def _cure(found: KubeObject, maker: KubeObject) -> tuple[str, str | None]:
    user, other = found.resource.node.split("."), maker.resource.node.split(".")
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


RULE = Rule(ID, "Nothing makes an object wait for its new namespace", check)
