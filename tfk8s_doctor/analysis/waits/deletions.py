"""What a deletion needs: the objects of a release's hooks, a webhook's pods, and nodes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.waits.requirements import Requirement, requirements_of
from tfk8s_doctor.analysis.waits.waiting import awaits_deletion
from tfk8s_doctor.analysis.waits.webhooks import Webhook, intercepts, webhooks_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.config import ObjectConfig, ObjectOrigin
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.objects import NAMESPACE
from tfk8s_doctor.kube.waits.fields import text
from tfk8s_doctor.kube.waits.references import CLAIM, STORAGE_CLASS, has_pods
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.plan.instance import Instance, switch

# Of the clouds whose clusters may have no other nodes.
_NODE_POOL = lazy_pattern(
    r"aws_eks_node_group|google_container_node_pool|scaleway_k8s_pool|exoscale_sks_nodepool"
    r"|oci_containerengine_node_pool|ovh_cloud_project_kube_nodepool"
)


def needs_of_delete_hooks(inventory: Inventory, release: KubeObject) -> Iterator[Requirement]:
    """Those that one other resource meets, and that go with it."""
    if switch(release.resource.argument("disable_webhooks")) is not False:
        return
    for one in inventory.releases.renderings.of_release(release.resource).objects:
        hooks, config = one.annotation("hook"), ObjectConfig.of(one.body)
        if {"pre-delete", "post-delete"}.isdisjoint(hooks) or not has_pods(config.gvk):
            continue
        if text(config.namespace) == "":
            config = config._replace(namespace=release.config.namespace)
        origin = ObjectOrigin("chart", True, one.template, False, hooks, True)
        for need in requirements_of(inventory).of(replace(release, config=config, origin=origin)):
            is_direct = [maker.gvk for maker in need.makers] == [need.reference.gvk]
            is_needed = need.reference.required and need.reference.gvk != STORAGE_CLASS
            if is_needed and is_direct and not need.makers[0].origin.kept:
                yield need


def refused_deletions(inventory: Inventory) -> Iterator[tuple[KubeObject, Webhook, list[str]]]:
    """Each object whose deletion goes to a webhook that may outlast its pods, with any doubts."""
    graph = inventory.plan.graph
    for webhook in webhooks_of(inventory):
        configuration, (server, *others) = webhook.configuration, webhook.servers
        policy = text(configuration.body, "metadata", "annotations", "helm.sh/hook-delete-policy")
        stays, registers = configuration.origin.kept, configuration.resource.node
        goes_first = not stays and (
            configuration.resource is server.resource
            or graph.needs(registers, server.resource.node)
        )
        if others or goes_first or policy is None or "hook-succeeded" in policy:
            continue
        rendering = inventory.releases.renderings.of_release
        own = rendering(server.resource).objects if server.is_rendered else ()
        cleans_up = any("delete" in hook for one in own for hook in one.annotation("hook"))
        for obj in inventory.objects:
            node = obj.resource.node
            if (
                (stays or not graph.needs(registers, node))
                and inventory.providers.same_cluster(obj.provider, server.provider)
                and intercepts(inventory, webhook.body, "DELETE", obj)
            ):
                may_go = cleans_up or not (stays or graph.needs(node, registers))
                yield obj, webhook, ["the webhook may be gone by then"] * may_go


def without_nodes(inventory: Inventory) -> Iterator[tuple[KubeObject, Instance]]:
    """Each namespace and claim that waits for no node pool of its cluster, with one of those."""
    plan, graph = inventory.plan, inventory.plan.graph
    pools = list(plan.instances(_NODE_POOL.fullmatch))
    for obj in inventory.declared if pools else ():
        if obj.gvk not in (NAMESPACE, CLAIM) or not awaits_deletion(obj):
            continue
        before = graph.upstream(obj.resource.node)
        clusters = {
            node
            for node in before
            if graph.nodes[node].kind == "resource"
            and plan.world.catalog.is_cluster(graph.nodes[node].name.partition(".")[0])
        }
        own = [pool for pool in pools if not clusters.isdisjoint(graph.upstream(pool.node))]
        if own and not any(pool.node in before for pool in own):
            yield obj, own[0]
