"""Dependencies that `terraform destroy` may delete before the objects that need them."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal, TypeAlias

from tfk8s_doctor.analysis.credentials import credentials_of
from tfk8s_doctor.analysis.waits.deletions import (
    needs_of_delete_hooks,
    refused_deletions,
    without_nodes,
)
from tfk8s_doctor.analysis.waits.waiting import awaits_deletion
from tfk8s_doctor.inventory.crds.installers import Installer
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.builtin import is_builtin_group
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Seq, String
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.lifecycle import skips_destroy

Role: TypeAlias = Literal["operator", "crd", "credentials", "hook", "webhook", "nodes"]
_WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "Pod")
_TAKE_TIME = ("kubernetes_namespace", "time_sleep.", "null_resource.", "terraform_data.")
_ONLY_CRDS = ("-crd", "-crds", "-crds-helm")  # how the names of such charts end
# Their controllers only read them, as configuration.
_WITHOUT_FINALIZERS = (
    "cert-manager.io/*",
    "kyverno.io/*Policy",
    "monitoring.coreos.com/*Monitor",
    "monitoring.coreos.com/PrometheusRule",
    "networking.istio.io/*",
    "security.istio.io/*",
    "traefik.io/*",
)


class Hazard(NamedTuple):
    """`needed` may be destroyed before the object."""

    role: Role
    obj: KubeObject
    needed: Instance
    is_forced: bool  # `needed` depends on the object, and so always goes first
    what: str = ""  # completes "<needed>, which ..."
    doubts: tuple[str, ...] = ()
    is_unawaited: bool = False  # the order is right, but nothing waits until the object is gone


class Teardown:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._plan = inventory.plan
        self._charts: dict[GroupVersionKind, list[str]] = {}

    def takes(self, instance: Instance) -> bool:
        saved = self._plan.world.saved
        if saved and not saved.failed:
            return instance.address in saved.changes
        return not instance.is_new

    def hazards(self, role: Role) -> list[Hazard]:
        return [hazard for hazard in self._hazards if hazard.role == role]

    @cached_property
    def _hazards(self) -> list[Hazard]:
        """One for each pair of instances: a certain one, or else the first."""
        found: dict[tuple[Address, Address], Hazard] = {}
        for hazard in (*self._of_kinds(), *self._of_providers(), *self._of_waits()):
            pair = hazard.obj.address, hazard.needed.address
            if pair not in found or (surely_fails(hazard) and not surely_fails(found[pair])):
                found[pair] = hazard
        return list(found.values())

    def _deletes(self, instance: Instance) -> bool:
        own = self._inventory.brought_by(instance.address)
        keeps = own and own[0].applier.deletes(instance.argument) is False
        return self.takes(instance) and not keeps and not skips_destroy(instance.block)

    def deletes_object(self, obj: KubeObject) -> bool:
        is_left = obj.origin.kept or obj.origin.source == "create_namespace"
        return not is_left and self._deletes(obj.resource)

    def _hazard(
        self, role: Role, obj: KubeObject, needed: Instance, what: str = "", *doubts: str
    ) -> Iterator[Hazard]:
        graph, resource = self._plan.graph, obj.resource
        if needed is resource or graph.needs(resource.node, needed.node):
            return
        if self._deletes(resource) and self._deletes(needed) and not resource.excludes(needed):
            doubts += tuple(map(str, (*resource.conditions, *needed.conditions)))
            yield Hazard(role, obj, needed, graph.needs(needed.node, resource.node), what, doubts)

    def _of_providers(self) -> Iterator[Hazard]:
        inventory = self._inventory
        needs = {one: list(credentials_of(inventory, one)) for one in inventory.providers.in_use}
        for obj in inventory.declared:
            for needed, what in needs[obj.provider]:
                yield from self._hazard("credentials", obj, needed, what)

    def _of_kinds(self) -> Iterator[Hazard]:
        for obj in self._inventory.objects:
            gvk = obj.gvk
            if not gvk or "." not in gvk.group or is_builtin_group(gvk.group):
                continue
            if obj.origin.hooks or obj.origin.kept:  # Helm does not delete it
                continue
            installers = self._inventory.kinds.installers_of(obj.provider, gvk)
            for operator in self._operators(obj, gvk, installers):
                yield from self._hazard("operator", obj, operator)
                if self._outlives_its_resource(obj, operator):
                    yield Hazard("operator", obj, operator, False, is_unawaited=True)
            for one in installers:
                installation = one.installation
                if installation.place in ("manifest", "templates") and not installation.kept:
                    doubts = (
                        [] if installation.certain else ["we cannot see whether it has the CRD"]
                    )
                    doubts += ["its chart may ask Helm to keep it"] * (installation.kept is None)
                    yield from self._hazard("crd", obj, one.instance, "", *doubts)

    def _outlives_its_resource(self, obj: KubeObject, operator: Instance) -> bool:
        """Whether the operator may go while the finalizer runs, although it goes later."""
        graph, node = self._plan.graph, obj.resource.node
        if awaits_deletion(obj) is not False or not graph.needs(node, operator.node):
            return False
        # Its namespace waits for it, and anything between the two may be there to pass the time.
        between = (one for one in graph.upstream(node) if graph.nodes[one].applies)
        is_held = any(
            graph.needs(one, operator.node) and graph.nodes[one].name.startswith(_TAKE_TIME)
            for one in between
        )
        return not is_held and self._deletes(obj.resource) and self._deletes(operator)

    def _of_waits(self) -> Iterator[Hazard]:
        inventory = self._inventory
        for release in self._releases:
            for need in needs_of_delete_hooks(inventory, release):
                what = f"makes {need.title} for its hook, {need.user.title}"
                yield from self._hazard("hook", release, need.makers[0].resource, what)
        for obj, webhook, doubts in refused_deletions(inventory):
            if self.deletes_object(obj):
                what = f"leaves {webhook.title} behind with no pods"
                yield from self._hazard("webhook", obj, webhook.servers[0].resource, what, *doubts)
        for obj, pool in without_nodes(inventory):
            if self.deletes_object(obj):
                yield from self._hazard("nodes", obj, pool, "holds the cluster's nodes")

    def _operators(
        self, obj: KubeObject, gvk: GroupVersionKind, installers: list[Installer]
    ) -> list[Instance]:
        """Whatever installs the kind along with a program, and the charts that are known for it."""
        is_declared = bool(finalizers_of(obj))
        name = f"{gvk.group}/{gvk.kind}"
        if not is_declared and any(fnmatchcase(name, one) for one in _WITHOUT_FINALIZERS):
            return []
        bringing = [one.instance for one in installers if one.installation.place != "manifest"]
        running = [one for one in bringing if self._runs_something(one)]
        if running:
            return running
        charts = self._charts_for(gvk) if self._releases else []
        known: list[Instance] = [
            release.resource
            for release in self._releases
            if _chart_name(release.resource) in charts
            and self._inventory.providers.same_cluster(release.provider, obj.provider)
            and self._runs_something(release.resource)
        ]
        return known or (bringing if is_declared else [])

    def _charts_for(self, gvk: GroupVersionKind) -> list[str]:
        if gvk not in self._charts:
            self._charts[gvk] = self._plan.world.catalog.charts_for(gvk.group, gvk.kind)
        return self._charts[gvk]

    @cached_property
    def _releases(self) -> list[KubeObject]:
        return [obj for obj in self._inventory.declared if obj.applier.is_release]

    def _runs_something(self, instance: Instance) -> bool:
        if instance.type != "helm_release":
            return True
        rendering = self._inventory.releases.renderings.of_release(instance)
        if rendering.unseen or rendering.refusal:
            return not _chart_name(instance).endswith(_ONLY_CRDS)
        brought = self._inventory.brought_by(instance.address)
        return any(obj.gvk and obj.gvk.kind in _WORKLOADS for obj in brought)


teardown_of = per_inventory(Teardown)


def surely_fails(hazard: Hazard) -> bool:
    """Helm cannot uninstall an object whose kind is gone. The other providers accept that."""
    return hazard.role == "crd" and hazard.is_forced and hazard.obj.is_rendered


def finalizers_of(obj: KubeObject) -> list[str]:
    """Those that the object is declared with. Most are added later, by its controller."""
    listed = dig(obj.config.body, "metadata", "finalizers")
    items = listed.items if isinstance(listed, Seq) else ()
    return [item.text for item in items if isinstance(item, String)]


def _chart_name(release: Instance) -> str:
    chart = release.argument("chart")
    return chart.text.rstrip("/").rpartition("/")[2] if isinstance(chart, String) else ""
