"""What the rules about releases and their charts have in common."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.config.module import nested_type
from tfk8s_doctor.hcl.syntax import Body, Expression, Template
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.inventory.releases.values import SET_ARGUMENTS
from tfk8s_doctor.lang.values import Unknown, gaps
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.instance import step_into, switch

NO_MAPPING = "resource mapping not found: no matches for kind; ensure CRDs are installed first"


def releases(inventory: Inventory) -> Iterator[KubeObject]:
    return (obj for obj in inventory.declared if obj.applier.is_release)


def releases_to_apply(inventory: Inventory) -> Iterator[KubeObject]:
    """Helm reads a release's values only when it installs or upgrades it."""
    return (obj for obj in releases(inventory) if obj.resource.pending)


def is_sent(obj: KubeObject) -> bool:
    """Whether the next apply sends a chart's object to the cluster."""
    return bool(obj.resource.pending) and not obj.is_passed_over


def in_other_namespaces(inventory: Inventory) -> Iterator[KubeObject]:
    """The objects that a chart puts elsewhere than its release."""
    for obj in inventory.rendered:
        own = obj.applier.read(obj.resource.eventual_argument).namespace
        if obj.config.namespace != own and is_sent(obj) and inventory.kinds.namespaced(obj):
            yield obj


def chart_label(obj: KubeObject) -> Label:
    return Label(obj.resource.span_of("chart"), f"renders {obj.title}")


def template_labels(obj: KubeObject) -> tuple[Label, ...]:
    return (Label(obj.origin.template, "from this template"),) if obj.origin.template else ()


def from_chart(finding: Finding, obj: KubeObject) -> Finding:
    """A finding about any object, for one that a chart renders."""
    related = (*template_labels(obj), *finding.related)
    return replace(finding, primary=chart_label(obj), related=related)


def may_bring_its_kind(inventory: Inventory, obj: KubeObject) -> bool:
    """Whether its own chart has CRDs that we cannot list, or a hook's kind comes in time."""
    contents = inventory.releases.contents(obj.resource.eventual_argument)
    return not contents.all_crds_seen or any(hook.startswith("post-") for hook in obj.origin.hooks)


def is_provider_3(provider: Provider, *, surely: bool = False) -> bool:
    """Where no version is pinned, the syntax of its block shows which one is in use."""
    body = provider.config.block.body if provider.config.block else Body({}, ())
    if not provider.at_least((3, 0, 0)):
        return False
    if provider.surely_at_least((3, 0, 0)) or "kubernetes" in body.attributes:
        return True
    return not surely and not body.blocks


def runs_provider_3(release: KubeObject) -> bool | None:
    """None where neither a constraint nor the syntax tells."""
    if is_provider_3(release.provider, surely=True):
        return True
    body = release.resource.block.body
    if not is_provider_3(release.provider) or set(map(nested_type, body.blocks)) & {*SET_ARGUMENTS}:
        return False
    return True if body.attributes.keys() & {*SET_ARGUMENTS} else None


def on_provider_3(inventory: Inventory) -> Iterator[tuple[KubeObject, list[str]]]:
    """The releases that it may plan, each with our doubts about that."""
    for obj in releases(inventory):
        if (is_3 := runs_provider_3(obj)) is not False:
            yield obj, [] if is_3 else ["provider 2, which takes this, may be installed"]


def has_manifest_experiment(provider: Provider) -> bool:
    return bool(switch(step_into(provider.settings, "experiments", "manifest")))


def tried_at_plan(inventory: Inventory) -> Iterator[KubeObject]:
    """The charts' objects whose kinds the manifest experiment looks up in its dry run."""
    for obj in inventory.rendered:
        is_built = is_sent(obj) and not obj.origin.hooks and not obj.origin.in_crds_folder
        if is_built and has_manifest_experiment(obj.provider):
            given = map(obj.resource.argument, ("values", *SET_ARGUMENTS))
            if not any(isinstance(gap, Unknown) for gap in gaps(*given)):
                yield obj


def is_editable(span: Span, expression: Expression | None = None) -> bool:
    """Edits are written in HCL's own syntax. Nothing may follow a heredoc on its last line."""
    is_heredoc = (
        isinstance(expression, Template) and expression.span.end_line > expression.span.line
    )
    return not span.path.endswith(".json") and not is_heredoc
