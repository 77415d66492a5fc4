"""A root's webhooks that fail closed, and the pods that answer for each."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.analysis.waits.known_charts import known_chart
from tfk8s_doctor.analysis.waits.requirements import requirements_of
from tfk8s_doctor.analysis.waits.waiting import release_waits, wait_of
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, shown
from tfk8s_doctor.kube.objects import HELM_RELEASE, GroupVersionKind
from tfk8s_doctor.kube.waits import webhooks
from tfk8s_doctor.kube.waits.fields import text
from tfk8s_doctor.kube.waits.references import SERVICE, has_pods, pod_of
from tfk8s_doctor.kube.waits.webhooks import Labels, Operation, labels_of
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Value
from tfk8s_doctor.model.fast_tuple import NamedTuple

_POD = GroupVersionKind("", "v1", "Pod")


class Webhook(NamedTuple):
    body: Value
    configuration: KubeObject  # or the release, where the catalog tells of it
    servers: tuple[KubeObject, ...]  # the workloads behind its Service, or that release
    is_awaited: bool  # whether their resources end only once they answer

    @property
    def title(self) -> str:
        return f"the webhook {shown(dig(self.body, 'name'))}"


@per_inventory
def webhooks_of(inventory: Inventory) -> list[Webhook]:
    found = [
        Webhook(body, obj, servers, all(_is_awaited(inventory, one) for one in servers))
        for gvk in webhooks.CONFIGURATIONS
        for obj in inventory.index.of_kind(gvk)
        for body in webhooks.failing_closed(obj.body)
        if (servers := tuple(_servers(inventory, obj, dig(body, "clientConfig", "service"))))
    ]
    rendered = {one.configuration.resource for one in found}
    for release in inventory.index.of_kind(HELM_RELEASE):
        if release.resource not in rendered and (chart := known_chart(release.resource)):
            itself = chart.waits.awaits_itself
            waits = release_waits(release.resource), itself.holds(chart.values) if itself else False
            found += (
                Webhook(one.webhook, release, (release,), waits != (False, False))
                for one in chart.waits.webhooks
                if one.scope.holds(chart.version, chart.values)
            )
    return found


def intercepts(inventory: Inventory, body: Value, operation: Operation, obj: KubeObject) -> bool:
    """Whether the request for an object surely goes to a webhook."""
    if obj.gvk is None:
        return False
    if obj.gvk == HELM_RELEASE:
        is_covered = operation == "CREATE" and webhooks.covers(body, operation, SERVICE, True)
        is_picked = is_covered and webhooks.picks(
            body, lambda _: None, _namespace_labels(inventory, obj)
        )
        return is_picked and _has_unseen_service(inventory, obj)
    namespaced = inventory.kinds.namespaced(obj)
    if not webhooks.covers(body, operation, obj.gvk, namespaced is not False):
        return False
    around = _namespace_labels(inventory, obj) if namespaced is not False else None
    labels = _labels(obj)
    return webhooks.picks(body, labels, labels if obj.gvk.kind == "Namespace" else around)


def intercepts_pods(inventory: Inventory, body: Value, workload: KubeObject) -> bool:
    if not has_pods(workload.gvk) or not webhooks.covers(body, "CREATE", _POD, True):
        return False
    labels = labels_of(pod_of(workload.gvk, workload.body))
    return webhooks.picks(body, labels, _namespace_labels(inventory, workload))


def is_part_of(inventory: Inventory, webhook: Webhook, obj: KubeObject) -> bool:
    """Whether the webhook cannot answer without it."""
    own = {one.resource for one in (webhook.configuration, *webhook.servers)}
    service = dig(webhook.body, "clientConfig", "service", "name")
    if obj.resource in own or (obj.gvk == SERVICE and obj.config.name == service):
        return True
    chains = (c for one in webhook.servers for c in requirements_of(inventory).chains(one))
    return any(obj in chain[-1].makers for chain in chains)


def _has_unseen_service(inventory: Inventory, release: KubeObject) -> bool:
    is_seen = any(obj.is_rendered for obj in inventory.brought_by(release.address))
    chart = None if is_seen else known_chart(release.resource)
    return bool(chart and chart.waits.has_service and chart.waits.has_service.holds(chart.values))


def _is_awaited(inventory: Inventory, server: KubeObject) -> bool:
    """A hook that runs after it may be there to wait for it."""
    own = inventory.brought_by(server.address)
    late = (one for one in own if "post-install" in one.origin.hooks)
    return any(map(wait_of, (server, *late)))


def _servers(inventory: Inventory, obj: KubeObject, service: Value) -> Iterator[KubeObject]:
    config = ObjectConfig(SERVICE, dig(service, "name"), dig(service, "namespace"))
    for declared in inventory.index.find(obj.provider, config, True).declared[:1]:
        selector, namespace = (
            dig(declared.body, "spec", "selector"),
            config.effective_namespace(True),
        )
        for one in inventory.objects if isinstance(selector, Map) and selector.entries else ():
            if (
                has_pods(one.gvk)
                and not one.origin.hooks
                and one.config.effective_namespace(True) == namespace
                and webhooks.has_labels(selector, labels_of(pod_of(one.gvk, one.body)))
                and inventory.providers.same_cluster(one.provider, obj.provider)
            ):
                yield one


def _labels(obj: KubeObject) -> Labels:
    """With those that Helm and the server add."""
    own = labels_of(obj.body)

    def label(key: str) -> str | None:
        if key == "kubernetes.io/metadata.name" and obj.gvk and obj.gvk.kind == "Namespace":
            return text(obj.config.name)
        is_helms = key in ("app.kubernetes.io/managed-by", "name") and obj.applier.is_release
        return own(key) or None if is_helms else own(key)

    return label


def _namespace_labels(inventory: Inventory, obj: KubeObject) -> Labels:
    def label(key: str) -> str | None:
        if key == "kubernetes.io/metadata.name":
            return text(obj.config.effective_namespace(True))
        namespace = inventory.namespace_of(obj)
        return _labels(namespace.creators[0])(key) if namespace and namespace.creators else None

    return label
