"""The cluster does not serve an object's kind, and nothing here changes that."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.inventory.clusters.versions import clusters_older_than
from tfk8s_doctor.inventory.crds.kinds import KindStatus
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.builtin import removed_in, replacement
from tfk8s_doctor.kube.objects import LIST, GroupVersionKind
from tfk8s_doctor.kube.views.cluster import Absent
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.rules.rule import GVK_ERROR, Rule
from tfk8s_doctor.rules.shared.charts import NO_MAPPING, from_chart, is_sent, may_bring_its_kind
from tfk8s_doctor.rules.symptom import NO_SUCH_KIND, Symptom

ID = "kind-not-served"
_NOT_FOUND = "the server could not find the requested resource"
_NAME_THE_RELEASE = "The settings `chart_versions` and `schemas` say which CRD the cluster has."


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in (*inventory.declared, *filter(is_sent, inventory.rendered)):
        status, gvk = inventory.kinds.status(obj), obj.gvk
        if gvk == LIST and obj.applier.reads_at_apply and obj.resource.pending:
            yield _list(obj)
        if status and status.served is None and not status.other_versions:
            yield from _by_candidates(inventory, obj, status)
        if (
            status is None
            or gvk is None
            or status.served
            or status.installers
            or status.stale
            or gvk.kind == "List"
        ):
            continue
        if status.served is None and not status.other_versions:
            continue
        doubts = _doubts(inventory, obj, status)
        if doubts is None:
            continue
        message, advice, better = _explained(inventory, obj, gvk, status)
        at_plan = obj.applier.plans_with_cluster
        where = obj.span_of(dig(obj.config.body, "apiVersion"))
        finding = Finding(
            rule=ID,
            severity="error",
            phase="plan" if at_plan else "apply",
            address=obj.address,
            message=message,
            primary=Label(where if obj.applier.has_body else obj.resource.block.header, str(gvk)),
            terraform_says=GVK_ERROR if at_plan else _NOT_FOUND,
            advice=advice,
            replacement=better,
            cause=str(gvk),
            # Helm never upgrades a crds folder, so a cluster in use may serve an older version.
            first_apply_only=status.served is None
            and all(item.installation.place == "crds" for item in status.other_versions),
        )
        if obj.is_rendered:
            finding = from_chart(replace(finding, terraform_says=NO_MAPPING), obj)
        yield finding.doubted(*obj.resource.conditions, *doubts)


def _by_candidates(inventory: Inventory, obj: KubeObject, status: KindStatus) -> Iterator[Finding]:
    """No cluster was asked, and the CRD that it has, or most likely has, lacks the version."""
    gvk, found = obj.gvk, status.candidates
    if gvk is None or found is None:
        return
    installers = inventory.kinds.installers_of(obj.provider, gvk)
    installers += [status.elsewhere.item] if status.elsewhere else []
    listings = (one.installation.custom_kind.versions or () for one in installers)
    if not found.is_exact and any(gvk.version in versions for versions in listings):
        return
    from tfk8s_doctor.kube.schemas.sources import NEWEST, named

    # The unnumbered collection keeps kinds that their projects have dropped.
    known = [one for one in found.all if one.origin != NEWEST] or found.all
    current = [one for one in known if one.is_current]
    if any(one.serves(gvk.version) for one in current):
        return
    versions = sorted({version for one in current[:1] for version in one.crd.versions or ()})
    doubts = [] if found.is_exact else ["the cluster may have another release of the CRD"]
    if older := [one for one in known if one.serves(gvk.version)]:
        doubts = [f"the cluster may have the CRD of {named(older)}, which does"]
    newest = [one._replace(releases=one.releases and (one.releases[1],) * 2) for one in current[:1]]
    source = f"The CRD from {named(newest)}" if newest else "The newest release of its project"
    at_plan = obj.applier.plans_with_cluster
    better = listed([f"{gvk.group}/{version}" for version in versions])
    finding = Finding(
        rule=ID,
        severity="error",
        phase="plan" if at_plan else "apply",
        address=obj.address,
        message=f"{source} does not serve {gvk}.",
        primary=Label(obj.span_of(dig(obj.config.body, "apiVersion")), str(gvk)),
        terraform_says=GVK_ERROR if at_plan else _NOT_FOUND,
        advice=(f"It serves {better}, whose fields may differ. " if better else "")
        + ("" if found.is_exact else _NAME_THE_RELEASE),
        cause=str(gvk),
    )
    if obj.is_rendered:
        finding = from_chart(replace(finding, terraform_says=NO_MAPPING), obj)
    yield finding.doubted(*obj.resource.conditions, *doubts)


def _list(obj: KubeObject) -> Finding:
    """kubectl itself takes a List apart, and kubectl_manifest does not."""
    return Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message="The document is a List of objects, and the resource takes one.",
        primary=Label(obj.span_of(dig(obj.config.body, "kind")), "is no kind of the cluster"),
        terraform_says="resource [v1/List] isn't valid for cluster",
        advice="Apply each of its items, with for_each.",
    ).doubted(*obj.resource.conditions)


def _doubts(inventory: Inventory, obj: KubeObject, status: KindStatus) -> list[str] | None:
    """None where something that the object waits for is likely to bring its kind."""
    if not status.custom:
        assumed = isinstance(status.answer, Absent) and status.answer.if_recent
        release = removed_in(obj.gvk) if assumed and obj.gvk else None
        older = clusters_older_than(inventory.plan, release) if release else []
        doubts = [f"{cluster.address} may run an older release" for cluster in older]
        if release and any(old.config.gvk == obj.gvk for old in inventory.prior_objects):
            doubts.append("it was in use already, so the cluster may run an older release")
        return doubts
    if status.other_versions:
        sure = all(
            i.installation.certain and not i.instance.conditions for i in status.other_versions
        )
        return [] if sure or status.served is False else ["the CRD may come from elsewhere"]
    world = inventory.plan.world
    if obj.is_rendered and may_bring_its_kind(inventory, obj):
        return None
    for hint in inventory.hints.of_crds(obj):
        if hint.instance.pending or world.has_applied(hint.instance.address):
            return None
    if obj.applier.plans_with_cluster and not world.applied:
        return []
    # It is looked up only once all that it waits for has been applied.
    others = inventory.hints.of_namespaces(obj)
    return [f"{other.address} may install it" for other in others if other.pending is not False]


def _explained(
    inventory: Inventory, obj: KubeObject, gvk: GroupVersionKind, status: KindStatus
) -> tuple[str, str, str | None]:
    near = list(status.answer.near) if isinstance(status.answer, Absent) else []
    message = f"The cluster does not serve {gvk}."
    if release := removed_in(gvk):
        message = f"{gvk} was removed in Kubernetes {release}."
        near = list(filter(None, [replacement(gvk)]))
    for installer in status.other_versions[:1]:
        versions = sorted(installer.installation.custom_kind.versions or ())
        where = f" in the root {status.elsewhere.root}" if status.elsewhere else ""
        message = f"The CRD that {installer.instance.address}{where} installs does not serve {gvk}."
        near = [gvk._replace(version=version) for version in versions]
    if successor := obj.applier.successor:
        return message, f"{obj.resource.type} calls that API. Use {successor}.", None
    if near and obj.applier.has_body:
        lines = f"apiVersion = {quote(near[0].api_version)}\nkind       = {quote(near[0].kind)}"
        pasted = lines if obj.applier.plans_with_cluster else None
        return (
            message,
            f"Use {near[0]}, whose fields may differ." if release else f"Did you mean {near[0]}?",
            pasted,
        )
    if not status.custom:
        return message, "Nothing takes its place." if release else "Check the spelling.", None
    charts = inventory.plan.world.catalog.charts_for(gvk.group, gvk.kind)
    source = f" It comes with the chart {listed(charts[:1])}." if charts else ""
    return message, f"Nothing in this root installs its CRD. Install that first.{source}", None


RULE = Rule(
    id=ID,
    summary="The cluster lacks a kind: a missing CRD, a typo or a removed API version",
    check=check,
    needs="cluster",
    symptoms=(
        Symptom(
            "plan",
            "nothing installs the CRD, the kind is misspelt, or the API version was removed",
            *NO_SUCH_KIND,
            fact="kind-absent",
            if_so="Install the CRD first, or correct apiVersion and kind.",
        ),
        Symptom(
            "apply",
            "a typed resource calls a removed API",
            "the server could not find the requested resource",
            if_so="Use the resource type of the version that is served, such as its _v1.",
        ),
    ),
)
