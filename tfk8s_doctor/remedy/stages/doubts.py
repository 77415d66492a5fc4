"""Why a remedy may not be enough, where the root itself is the cause."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tfk8s_doctor.inventory.clusters.provider import KUBECONFIG_SETTINGS, Provider
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, shown
from tfk8s_doctor.kube.objects import NAMESPACE
from tfk8s_doctor.kube.views.cluster import ExistingObject
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.rules.object_declared_twice import ORDER_DECIDES


def missing_prerequisites(inventory: Inventory) -> Iterator[str]:
    """A cluster that the root creates has only what the root puts there."""
    users: dict[str, dict[str, None]] = {}
    for obj in inventory.declared if not inventory.prior_objects else ():
        if obj.resource.is_new and not obj.resource.conditions and _is_new(obj.provider):
            for lack in _lacks(inventory, obj):
                users.setdefault(lack, {})[obj.resource.node] = None
    for lack, nodes in users.items():
        yield (
            f"This root creates its cluster, and nothing in it is known to {lack}, for"
            f" {listed(list(nodes), 2)}. Add that, or list it under `present` in the settings."
        )


def left_open(last: Iterable[Finding], first: Iterable[Finding]) -> Iterator[str]:
    """`last` holds the warnings that still wait for something once every stage is applied."""
    racing = (finding for finding in first if finding.doubts == (ORDER_DECIDES,))
    by_cause = {(f.rule, f.cause or f.address.node): f for f in (*last, *racing)}
    for finding in by_cause.values():
        yield f"No order of applies rules this out for {finding.address}: {finding.message}"


def _is_new(provider: Provider) -> bool:
    located = provider.unknown_settings.keys() & {"host", *KUBECONFIG_SETTINGS}
    return bool(located or provider.awaited_kubeconfig)


def _lacks(inventory: Inventory, obj: KubeObject) -> Iterator[str]:
    status, hints = inventory.kinds.status(obj), inventory.hints
    is_unseen = status and status.custom and status.served is None and not status.installers
    if is_unseen and not hints.of_crds(obj):
        yield f"install the CRD of {obj.gvk}"
    placement = inventory.namespace_of(obj)
    if placement is None or placement.creators or isinstance(placement.answer, ExistingObject):
        return
    may_come = hints.of_namespaces(obj) or not all(
        isinstance(one.config.name, String) for one in inventory.index.of_kind(NAMESPACE)
    )
    if isinstance(placement.name, String) and not may_come:
        yield f"create the namespace {shown(placement.name)}"
