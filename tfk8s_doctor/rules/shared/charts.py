"""What the rules about releases and their charts have in common."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.hcl.syntax import Body, Expression, Template
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.span import Span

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


def is_editable(span: Span, expression: Expression | None = None) -> bool:
    """Edits are written in HCL's own syntax. Nothing may follow a heredoc on its last line."""
    is_heredoc = (
        isinstance(expression, Template) and expression.span.end_line > expression.span.line
    )
    return not span.path.endswith(".json") and not is_heredoc
