"""An object is sent while a webhook that fails closed has no pod to answer for it."""

import json
from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.waits.requirements import requirements_of
from tfk8s_doctor.analysis.waits.waiting import is_new
from tfk8s_doctor.analysis.waits.webhooks import Webhook, intercepts, is_part_of, webhooks_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, shown
from tfk8s_doctor.kube.objects import HELM_RELEASE
from tfk8s_doctor.kube.views.health import DeadBackend
from tfk8s_doctor.kube.waits.references import SERVICE
from tfk8s_doctor.kube.waits.webhooks import CONFIGURATIONS
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, String, Value, from_python
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import is_sent
from tfk8s_doctor.rules.shared.races import with_order
from tfk8s_doctor.rules.shared.time_outs import WEBHOOK_FAILED
from tfk8s_doctor.rules.shared.waits import labels_at, link_to_cut
from tfk8s_doctor.rules.symptom import Symptom

ID = "webhook-not-ready"


def check(inventory: Inventory) -> Iterator[Finding]:
    # One for each resource.
    found = [*_in_clusters(inventory), *_in_root(inventory)]
    yield from {finding.address: finding for finding in reversed(found)}.values()


def _intercepted(inventory: Inventory, body: Value) -> Iterator[KubeObject]:
    for obj in filter(is_sent, inventory.objects):
        creates = is_new(inventory, obj) or obj.resource.action == "replace"
        # Helm sends only what has changed, and a change to a block may not be one to its object.
        is_changed = not creates and obj.before is not None and obj.body != obj.body_before
        is_asked = creates or (is_changed and obj.resource.action == "update")
        if is_asked and intercepts(inventory, body, "CREATE" if creates else "UPDATE", obj):
            yield obj


def _subject(obj: KubeObject) -> str:
    return f"A Service of {obj.title}" if obj.gvk == HELM_RELEASE else sentence(obj.title)


def _finding(obj: KubeObject, message: str, cause: str) -> Finding:
    primary, *related = labels_at(obj, obj.config.name, "goes through the webhook")
    return Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message=message,
        primary=primary,
        related=tuple(related),
        terraform_says=WEBHOOK_FAILED,
        cause=cause,
    )


def _in_root(inventory: Inventory) -> Iterator[Finding]:
    graph = inventory.plan.graph
    for webhook in webhooks_of(inventory):
        configuration, server = webhook.configuration, webhook.servers[0].resource
        registers = configuration.resource.node
        if not all(is_new(inventory, one) for one in webhook.servers):
            continue
        if webhook.is_awaited and graph.needs(registers, server.node):
            continue
        for obj in _intercepted(inventory, webhook.body):
            resource = obj.resource
            if (
                inventory.providers.same_cluster(obj.provider, configuration.provider)
                and not (resource.excludes(server) or graph.needs(registers, resource.node))
                and resource not in (configuration.resource, server)
            ):
                yield from _for_order(inventory, webhook, obj)


def _for_order(inventory: Inventory, webhook: Webhook, obj: KubeObject) -> Iterator[Finding]:
    graph, resource, server = inventory.plan.graph, obj.resource, webhook.servers[0].resource
    finding = _finding(
        obj,
        f"{_subject(obj)} may be applied before {webhook.title} has a ready pod, and would"
        " be refused:",
        server.node,
    )
    related = (*finding.related, Label(server.block.header, "runs the webhook's pods"))
    finding = replace(finding, related=related, first_apply_only=True)
    doubts = (*resource.conditions, *server.conditions)
    status = inventory.kinds.status(obj)
    if any(graph.needs(resource.node, one.resource.node) for one in webhook.servers):
        # Anything between the two may be there to pass the time.
        nearest = graph.nearest_resources(resource.node)
        if not webhook.is_awaited and not any(graph.needs(one, server.node) for one in nearest):
            yield replace(
                finding,
                severity="warning",
                message=f"{finding.message} {server.address} does not wait for its pods.",
                advice=f"Let {server.node} wait.",
            ).doubted(*doubts)
    elif graph.needs(resource.node, webhook.configuration.resource.node) and all(
        graph.needs(one.resource.node, resource.node) for one in webhook.servers
    ):
        yield replace(
            finding,
            message=f"{_subject(obj)} is refused by {webhook.title}, which is registered"
            f" before it and has no pod until after it.",
            related=(*related, *link_to_cut(inventory, server, resource)),
            advice=f"Make {webhook.configuration.resource.node} wait for {server.node}.",
        ).doubted(*doubts)
    elif status and status.installers and not status.served:
        return  # it does not wait for its CRD either, which another rule reports
    elif graph.needs(server.node, resource.node) or is_part_of(inventory, webhook, obj):
        return
    else:
        message = f"{finding.message} nothing makes it wait for {server.address}."
        race = replace(finding, severity="warning", message=message)
        race = replace(race, apply_first=(server.target,), prerequisite="webhook")
        yield with_order(inventory, race, server).doubted(*doubts)


def _in_clusters(inventory: Inventory) -> Iterator[Finding]:
    for provider in inventory.providers.in_use:
        view = provider.view
        # A dry run has the server's own word on it.
        for dead in () if view.admission.sends else view.impact.health.webhooks:
            body = from_python(json.loads(dead.webhook))
            for obj in _intercepted(inventory, body):
                if obj.provider is provider and not _is_managed(inventory, obj, dead):
                    yield _for_dead(inventory, obj, dead, body)


def _is_managed(inventory: Inventory, obj: KubeObject, dead: DeadBackend) -> bool:
    """Whether the run may bring the webhook back, or take it away."""
    configs = [ObjectConfig(gvk, String(dead.name), NULL) for gvk in CONFIGURATIONS]
    configs.append(ObjectConfig(SERVICE, String(dead.service), String(dead.namespace)))
    owners = [inventory.index.find(obj.provider, one, one.gvk == SERVICE) for one in configs]
    return any(one.declared or one.recorded or one.declared_elsewhere for one in owners)


def _for_dead(inventory: Inventory, obj: KubeObject, dead: DeadBackend, body: Value) -> Finding:
    lacks = "is gone" if dead.is_gone else "has no ready pod"
    finding = _finding(
        obj,
        f"{_subject(obj)} is refused by the cluster's webhook {shown(dig(body, 'name'))},"
        f' whose Service "{dead.namespace}/{dead.service}" {lacks}.',
        dead.name,
    )
    doubts = [] if dead.is_gone else ["its pods may be back by then"]
    releases = requirements_of(inventory).unseen_releases
    doubts += [f"{one.address} may bring it back" for one in releases if one.resource.pending][:1]
    advice = (
        f'Bring its pods back, or delete the webhook configuration "{dead.name}" if it is stale.'
    )
    return replace(finding, advice=advice).doubted(*obj.resource.conditions, *doubts)


RULE = Rule(
    id=ID,
    summary="A webhook that fails closed has no pod to answer for an object",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "a webhook is called before its pods are ready, or after they have gone",
            WEBHOOK_FAILED,
            if_so="Make the object wait for what runs the webhook, or delete a stale webhook.",
        ),
    ),
)
