"""A kind was missing when Helm or kubectl applied it, which only the apply could show.

Most charts are remote and not rendered, and an object that does not wait for its CRD mostly works.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.engine.diagnosis.clues import Clue
from tfk8s_doctor.engine.diagnosis.facts import absent_kinds
from tfk8s_doctor.engine.diagnosis.subjects import Culprit
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.builtin import removed_in
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.rules import crd_created_in_same_plan, crd_from_another_root, kind_not_served
from tfk8s_doctor.rules.recognition import likely


def for_absent_kinds(
    inventory: Inventory, clue: Clue, culprit: Culprit, label: Label
) -> list[Finding]:
    obj = culprit.object
    if "kind-absent" not in clue.facts or obj is None or obj.applier.plans_with_cluster:
        return []
    return [
        Finding(
            rule=rule,
            severity="error",
            phase="apply",
            address=culprit.address,
            message=message,
            primary=label,
            terraform_says=likely(clue.matches)[0].words,
            advice=advice,
            cause=str(gvk),
        )
        for gvk in dict.fromkeys(absent_kinds(clue, [obj]))
        for rule, message, advice in _causes(inventory, obj, gvk)
    ]


def _causes(
    inventory: Inventory, obj: KubeObject, gvk: GroupVersionKind
) -> Iterator[tuple[str, str, str]]:
    """None where it installs the CRD itself, or waits for what does: the files do not tell why."""
    node, graph = obj.resource.node, inventory.plan.graph
    own = [item.instance for item in inventory.installers.configured if item.serves(gvk)]
    others = [
        one
        for one in inventory.index.installers_elsewhere(obj.provider, gvk)
        if one.item.serves(gvk)
    ]
    if release := removed_in(gvk):
        message = f"The chart needs {gvk}, which was removed in Kubernetes {release}."
        advice = "Use a newer version of the chart, or switch that object off in its values."
        yield from [(kind_not_served.ID, message, advice)] if obj.applier.is_release else ()
    elif any(one.node == node or graph.needs(node, one.node) for one in own):
        return
    elif own:
        message = f"It needs the CRD of {gvk}, and does not wait for {own[0].address}."
        advice = f"Make {node} wait for {own[0].node}, with depends_on, and apply again."
        yield crd_created_in_same_plan.ID, message, advice
    elif others:
        message = f"It needs the CRD of {gvk}, which the root {others[0].root} installs."
        yield crd_from_another_root.ID, message, "Apply that root first."
    elif obj.applier.is_release:
        charts = inventory.plan.world.catalog.charts_for(gvk.group, gvk.kind)
        source = f" The CRD comes with the chart {listed(charts[:1])}." if charts else ""
        advice = "Install its CRD before this release, or switch that object off in the values."
        message = f"The cluster does not serve {gvk}, which the chart needs."
        yield kind_not_served.ID, message, advice + source
