"""Loops in the graph, once what each resource waits for is added to it."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.analysis.waits.requirements import Chain, Requirement, requirements_of
from tfk8s_doctor.analysis.waits.waiting import Wait, is_new, starts_anew, step_of, wait_of
from tfk8s_doctor.analysis.waits.webhooks import intercepts_pods, webhooks_of
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.views.cluster import ExistingObject
from tfk8s_doctor.kube.waits.references import SERVICE, Reference
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.fast_tuple import NamedTuple


class Awaited(NamedTuple):
    """What has to be made before a resource can end."""

    wait: Wait
    chain: Chain

    @property
    def obj(self) -> KubeObject:
        return self.chain[0].user

    @property
    def makers(self) -> tuple[KubeObject, ...]:
        return self.chain[-1].makers


@per_inventory
def awaited_of(inventory: Inventory) -> list[Awaited]:
    """Only what this apply is the first to make."""
    requirements, found = requirements_of(inventory), []
    for obj in inventory.objects:
        if obj.resource.pending and (wait := wait_of(obj)):
            if (starts := starts_anew(obj)) is False:
                continue
            doubts = () if starts else ("the upgrade may leave it as it is",)
            found += [
                Awaited(wait._replace(doubts=wait.doubts + doubts), chain)
                for chain in (*requirements.chains(obj), *_for_webhooks(inventory, obj))
                if all(_is_to_come(inventory, need) for need in chain)
            ]
    return found


def deadlocks(inventory: Inventory) -> Iterator[list[Awaited]]:
    """A loop for each resource on one. The makers of each step come after the next step's end."""
    graph = inventory.plan.graph
    stuck = [one for one in awaited_of(inventory) if not _comes_first(inventory, one)]
    # Drop what some maker is free to provide, until only that is left which waits on the rest.
    while True:
        by_node = {one.obj.resource.node: one for one in reversed(stuck)}
        left = [
            one
            for one in stuck
            if all(
                _is_later_part(one, maker) or not by_node.keys().isdisjoint(upstream)
                for maker in one.makers
                for upstream in [graph.upstream(maker.resource.node)]
            )
        ]
        if len(left) == len(stuck):
            break
        stuck = left
    seen = set()
    for first in stuck:
        loop = [first]
        while first.obj.resource not in seen:
            maker, last = loop[-1].makers[0], loop[-1]
            before = graph.upstream(maker.resource.node)
            if first.obj.resource.node in before or (last is first and _is_later_part(last, maker)):
                seen.add(first.obj.resource)
                yield loop
            elif others := sorted(by_node.keys() & before - {s.obj.resource.node for s in loop}):
                loop.append(by_node[others[0]])
            else:
                break  # it only waits behind a loop


def _comes_first(inventory: Inventory, awaited: Awaited) -> bool:
    """The usual case, which needs no search."""
    resource = awaited.obj.resource
    direct = inventory.plan.graph.edges(resource.node)
    return any(
        maker.resource.node in direct
        or (maker.resource is resource and not _is_later_part(awaited, maker))
        for maker in awaited.makers
    )


def _is_later_part(awaited: Awaited, maker: KubeObject) -> bool:
    obj = awaited.obj
    if maker is obj:
        return awaited.chain[-1].role == "webhook"
    return maker.resource is obj.resource and step_of(maker) > step_of(obj)


def _is_to_come(inventory: Inventory, need: Requirement) -> bool:
    if not need.makers or not need.is_sure or not all(is_new(inventory, m) for m in need.makers):
        return False
    if need.role != "object":
        return True
    owners = requirements_of(inventory).owners(need)
    is_held = owners.recorded or owners.declared_elsewhere or owners.recorded_elsewhere
    return not is_held and not isinstance(owners.in_cluster, ExistingObject)


def _for_webhooks(inventory: Inventory, obj: KubeObject) -> Iterator[Chain]:
    """Its pods are refused until a webhook that is registered before them answers."""
    for webhook in webhooks_of(inventory):
        configuration = webhook.configuration
        if not intercepts_pods(inventory, webhook.body, obj):
            continue
        is_first = inventory.plan.graph.needs(obj.resource.node, configuration.resource.node) or (
            configuration.resource is obj.resource
            and not configuration.is_passed_over
            and step_of(configuration) < step_of(obj)
        )
        if is_first and inventory.providers.same_cluster(configuration.provider, obj.provider):
            reference = Reference(SERVICE, dig(webhook.body, "name"))
            yield (Requirement(obj, reference, webhook.servers, role="webhook"),)
