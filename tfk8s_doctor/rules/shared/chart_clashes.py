"""An object of a chart's that something else creates too, or that the cluster already has."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.objects import ObjectRef
from tfk8s_doctor.kube.views.cluster import ExistingObject, TakenAsPresent
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Null, String, Value
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.shared.charts import chart_label, is_sent, template_labels
from tfk8s_doctor.rules.shared.spans import name_span

NOT_OWNED = "exists and cannot be imported into the current release: invalid ownership metadata"
_RELEASE_OWNER = 'the Helm release "'
# Each is compared with the first few, so that many equal releases take linear time.
_MOST_RIVALS = 8


def declared_twice(rule: str, inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.objects if inventory.rendered else ():
        group = inventory.owners(obj).declared
        if len(group) < 2 or group[0] is not obj:
            continue
        certain = (one for one in group if one.origin.certain)
        ordered = sorted(certain, key=lambda one: _turn(inventory, one))
        for position, second in enumerate(ordered):
            rivals = ordered[: min(position, _MOST_RIVALS)]
            clashes = (_clash(rule, inventory, first, second) for first in rivals)
            if finding := next(filter(None, clashes), None):
                yield finding


def _turn(inventory: Inventory, obj: KubeObject) -> tuple[bool, int, bool, str]:
    depth = len(inventory.plan.graph.upstream(obj.resource.node))
    return _is_made_now(inventory, obj) is not False, depth, obj.is_rendered, str(obj.address)


def _is_made_now(inventory: Inventory, obj: KubeObject) -> bool | None:
    """None for an upgrade of a release whose earlier objects we cannot list."""
    resource = obj.resource
    if not obj.is_rendered or resource.is_new:
        return resource.is_new
    if not is_sent(obj) or (obj.before and not obj.origin.hooks):
        return False
    return True if resource.pending and inventory.chart_history.is_whole(obj.address) else None


def _clash(
    rule: str, inventory: Inventory, first: KubeObject, second: KubeObject
) -> Finding | None:
    made_now = _is_made_now(inventory, second)
    if made_now is False or not (first.is_rendered or second.is_rendered):
        return None
    if first.resource is second.resource and first.is_templated and second.is_templated:
        return _repeated(rule, first, second) if second.resource.is_new else None
    if first.resource.excludes(second.resource) or _is_one_release(first, second):
        return None
    is_ordered = (
        _is_made_now(inventory, first) is False
        or first.resource is second.resource
        or inventory.plan.graph.needs(second.resource.node, first.resource.node)
    )
    fails, fails_reversed = _fails(first, second), not is_ordered and _fails(second, first)
    if fails is False and fails_reversed is False:
        return None
    doubts = [] if made_now else ["the release may have had the object before"]
    if fails is False:
        first, second = second, first
    if not is_ordered and not (fails and fails_reversed):
        doubts.append("it depends on which is applied first")
    elif fails is None:
        doubts.append("the later one may take the object over, and the two then undo each other")
    conditions = (*second.resource.conditions, *first.resource.conditions)
    return _twice(rule, first, second).doubted(*conditions, *doubts)


def _repeated(rule: str, first: KubeObject, second: KubeObject) -> Finding:
    """An install creates each of the two. An upgrade patches the object twice."""
    resource = second.resource
    may_upgrade = second.applier.takes_over(resource.argument)
    return Finding(
        rule=rule,
        severity="error",
        phase="apply",
        address=second.address,
        message=f"The chart of {second.address} renders {second.title} twice.",
        primary=chart_label(second),
        related=tuple(dict.fromkeys((*template_labels(first), *template_labels(second)))),
        terraform_says="already exists",
        advice="Give one of the two another name, or switch it off in the chart's values.",
        cause=f"{resource.node} {second.title}",
        first_apply_only=True,
    ).doubted(*resource.conditions, *["the release may be upgraded instead"] * may_upgrade)


def _is_one_release(first: KubeObject, second: KubeObject) -> bool:
    """Two blocks for one release are reported as that."""
    if not (first.origin.source == second.origin.source == "chart"):
        return False
    return _release_of(first) == _release_of(second)


def _release_of(obj: KubeObject) -> tuple[Value, Value]:
    release = obj.applier.read(obj.resource.argument)
    return release.name, release.namespace


def _fails(first: KubeObject, second: KubeObject) -> bool | None:
    """Whether it goes wrong in this order."""
    if second.origin.source == "create_namespace" or second.origin.in_crds_folder:
        return False
    if first.origin.hooks:
        deleted = dig(first.config.body, "metadata", "annotations", "helm.sh/hook-delete-policy")
        stays = isinstance(deleted, Null) and not second.origin.hooks and is_sent(first)
        return stays and not second.is_rendered and not second.takes_over
    if second.origin.hooks:
        return first.origin.source == "block" and is_sent(second)
    if second.origin.source == "block":
        return None if second.takes_over else True
    adopts = second.applier.adopts(second.resource.argument, second.origin)
    if adopts is not False:
        return False if adopts else None
    return _lacks_helm_metadata(first, second)


def _lacks_helm_metadata(first: KubeObject, second: KubeObject) -> bool | None:
    """Helm adopts an object whose annotations name the release."""
    if first.origin.source != "block":
        return True
    annotations = dig(first.config.body, "metadata", "annotations")
    if not first.applier.has_body:
        annotations = first.resource.argument("metadata", "annotations")
    named = dig(annotations, "meta.helm.sh/release-name")
    if isinstance(named, Null):
        return True
    return False if named == _release_of(second)[0] else None


def _twice(rule: str, first: KubeObject, second: KubeObject) -> Finding:
    chart = second if second.is_rendered else first
    other = first if chart is second else second
    creator = f"{other.address} creates it too"
    advice = f"Switch it off in the chart's values, or delete {other.resource.node}."
    if other.origin.source == "create_namespace":
        creator = f"create_namespace of {other.address} creates it too"
        advice = "Switch it off in the chart's values, or set create_namespace = false."
    elif other.is_rendered:
        creator = f"so does that of {other.address}"
        advice = "Switch it off in one release's values, or give it another name there."
    finding = Finding(
        rule=rule,
        severity="error",
        phase="apply",
        address=second.address,
        message=f"The chart of {chart.address} renders {chart.title}, and {creator}.",
        primary=chart_label(second) if chart is second else Label(name_span(second), "creates it"),
        related=(Label(first.resource.block.header, "creates it too"), *template_labels(chart)),
        terraform_says=NOT_OWNED if chart is second else second.applier.already_exists,
        advice=advice,
        cause=f"{first.resource.node} {second.resource.node}",
        first_apply_only=True,
    )
    if first.resource is second.resource:
        return replace(finding, related=template_labels(chart), terraform_says="already exists")
    if not second.origin.hooks:
        return finding
    message = f"{finding.message} As it is a hook, Helm deletes that one and puts its own there."
    return replace(finding, message=message, terraform_says="", first_apply_only=False)


def existing(rule: str, inventory: Inventory) -> Iterator[Finding]:
    if not inventory.rendered:
        return
    releases = {obj.resource: obj for obj in inventory.declared if obj.applier.is_release}
    declared = {inventory.ref(obj) for obj in inventory.declared if not obj.resource.is_new}
    # What leaves in this run may be out of the way in time.
    leaving = {_owner(old.config.name, old.config.namespace) for old in inventory.prior_objects
               if old.applier.is_release and old.is_deleted is not False}  # fmt: skip
    for obj in inventory.rendered:
        made_now, ref = _is_made_now(inventory, obj), inventory.ref(obj)
        if made_now is False or ref is None or obj.origin.is_outside_release:
            continue
        found = obj.provider.view.object(ref)
        if not isinstance(found, ExistingObject) or isinstance(found, TakenAsPresent):
            continue
        adopts = obj.applier.adopts(obj.resource.argument, obj.origin)
        if adopts or ref in declared or _is_its_own(inventory, releases[obj.resource], found):
            continue
        doubts = {
            "the release may have had the object before": made_now is None,
            "we cannot see take_ownership": adopts is None,
            "it is being deleted": found.terminating,
            "this run may delete it first": found.owner in leaving - {None}
            or any(old.is_deleted is not False for old in inventory.at_other_addresses(obj)),
        }
        finding = _exists(rule, obj, ref, found)
        yield finding.doubted(*obj.resource.conditions, *filter(doubts.get, doubts))


def _owner(name: Value, namespace: Value) -> str | None:
    if isinstance(name, String) and isinstance(namespace, String):
        return f'{_RELEASE_OWNER}{namespace.text}/{name.text}"'
    return None


def _is_its_own(inventory: Inventory, release: KubeObject, found: ExistingObject) -> bool:
    configs = filter(None, [release.config, release.before])
    owners = [_owner(config.name, config.namespace) for config in configs]
    if (found.owner or "").startswith(_RELEASE_OWNER):
        return found.owner in owners or None in owners
    # A controller's marks hide Helm's, so a release that is there gets the benefit of the doubt.
    ref = inventory.ref(release)
    is_there = ref is not None and isinstance(release.provider.view.object(ref), ExistingObject)
    return is_there and found.owner not in (None, "Kubernetes itself")


def _exists(rule: str, obj: KubeObject, ref: ObjectRef, found: ExistingObject) -> Finding:
    owner = f" It belongs to {found.owner}." if found.owner else ""
    return Finding(
        rule=rule,
        severity="error",
        phase="apply",
        address=obj.address,
        message=f"The chart renders {obj.title}, which exists and is not this release's.{owner}",
        primary=chart_label(obj),
        related=template_labels(obj),
        terraform_says=f"{ref.gvk.kind} {NOT_OWNED}",
        advice="Switch it off in the chart's values. If it is yours to change and to destroy,"
        " set take_ownership = true instead (Helm provider 3.1 or later).",
        cause=f"{obj.resource.node} {found.owner}",
    )
