"""What each object needs before it is ready, and who in the root makes that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import Literal, TypeAlias

from tfk8s_doctor.analysis.waits.waiting import release_waits, runs_pods, wait_of
from tfk8s_doctor.inventory.index import Owners
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, shown
from tfk8s_doctor.kube.builtin import is_builtin_group
from tfk8s_doctor.kube.objects import HELM_RELEASE, SECRET, GroupVersionKind
from tfk8s_doctor.kube.waits.fields import each, text
from tfk8s_doctor.kube.waits.references import (
    ACCOUNT,
    CLAIM,
    CONFIG_MAP,
    STORAGE_CLASS,
    VOLUME,
    Reference,
    has_pods,
    references_of,
)
from tfk8s_doctor.kube.waits.storage import may_be_default
from tfk8s_doctor.lang.values import NULL, Null, String, Value, once_for
from tfk8s_doctor.model.fast_tuple import NamedTuple

_STATEFUL_SET = GroupVersionKind("apps", "v1", "StatefulSet")
_IN_EVERY_NAMESPACE = {
    (ACCOUNT, String("default")),
    (CONFIG_MAP, String("kube-root-ca.crt")),
    (CONFIG_MAP, String("istio-ca-root-cert")),
    (CONFIG_MAP, String("openshift-service-ca.crt")),
}
# A pod names these, if it needs them. Any other kind it may need once it runs.
_NAMED_BY_PODS = (SECRET, CONFIG_MAP, ACCOUNT, CLAIM)
_NEEDED_BY_NO_POD = (
    "HorizontalPodAutoscaler", "Ingress", "PodDisruptionBudget", "PodMonitor", "PrometheusRule",
    "ServiceMonitor",
)  # fmt: skip


class Requirement(NamedTuple):
    """`user` is not ready until any one of `makers` has been applied, or something else does it."""

    user: KubeObject
    reference: Reference
    makers: tuple[KubeObject, ...]
    is_sure: bool = True  # False where the makers may leave it to something else
    role: Literal["object", "consumer", "webhook"] = "object"

    @property
    def config(self) -> ObjectConfig:
        return config_of(self.user, self.reference)

    @property
    def title(self) -> str:
        name = self.reference.name
        if self.role == "consumer":
            return "a pod that mounts it, since its class has WaitForFirstConsumer"
        if self.role == "webhook":
            return f"an answer from the webhook {shown(name)}"
        is_default = isinstance(name, Null)
        return (
            "a default StorageClass"
            if is_default
            else f"the {self.reference.gvk.kind} {shown(name)}"
        )


# From an object that is waited for, each through a maker of the one before.
Chain: TypeAlias = tuple[Requirement, ...]


class Requirements:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._of: dict[KubeObject, list[Requirement]] = {}

    def of(self, obj: KubeObject) -> list[Requirement]:
        """Those that are optional too. It asks no cluster."""
        if obj not in self._of:
            self._of[obj] = [self._resolved(obj, one) for one in _references(obj)]
        return self._of[obj]

    def owners(self, need: Requirement) -> Owners:
        return self._inventory.index.find(
            need.user.provider, need.config, need.reference.namespaced
        )

    def chains(self, obj: KubeObject) -> Iterator[Chain]:
        """All that it surely needs, at any depth."""
        seen, pending = {obj}, list[tuple[Chain, KubeObject]]([((), obj)])
        while pending:
            before, user = pending.pop()
            for need in (*self.of(user), *self._consumers(user, obj)):
                if need.reference.required:
                    yield (chain := (*before, need))
                    if need.role == "object" and len(need.makers) == 1 and need.is_sure:
                        pending += [(chain, one) for one in need.makers if one not in seen]
                        seen.update(need.makers)

    @cached_property
    def users(self) -> Mapping[KubeObject, list[KubeObject]]:
        """Of each object that something names."""
        users: dict[KubeObject, list[KubeObject]] = defaultdict(list)
        for obj in self._inventory.objects:
            for maker in {maker for need in self.of(obj) for maker in need.makers}:
                users[maker].append(obj)
        return users

    @cached_property
    def made_later(self) -> Mapping[Hashable, list[tuple[KubeObject, bool]]]:
        """By identity, the objects whose controllers make another, and whether they surely do."""
        made: dict[Hashable, list[tuple[KubeObject, bool]]] = defaultdict(list)
        for obj in self._inventory.objects:
            if obj.gvk and (is_custom(obj.gvk) or obj.gvk.kind == "Ingress"):
                from tfk8s_doctor.kube.catalog.references import named_in

                for one in named_in("maker", obj.gvk, obj.body):
                    made[config_of(obj, one).identity(True)].append((obj, one.required))
        return made

    @cached_property
    def unseen_releases(self) -> list[KubeObject]:
        """Those that may have objects which we do not see."""
        of_release = self._inventory.releases.renderings.of_release
        releases = self._inventory.index.of_kind(HELM_RELEASE)
        return [r for r in releases if (seen := of_release(r.resource)).unseen or seen.refusal]

    def may_wait_for(self, waiter: KubeObject, obj: KubeObject) -> bool:
        """Whether a resource waits for pods that may need `obj`, which so must not come after."""
        inventory = self._inventory
        if obj.gvk and obj.gvk.kind in _NEEDED_BY_NO_POD:
            return False
        if waiter.gvk is None:
            return True
        installers = inventory.kinds.installers_of(obj.provider, obj.gvk) if obj.gvk else ()
        if any(one.instance is waiter.resource for one in installers):
            return False  # it cannot exist any earlier
        if (
            waiter.applier.is_release
            and inventory.releases.renderings.of_release(waiter.resource).unseen
        ):
            return release_waits(waiter.resource) is not False
        awaited = list(filter(wait_of, inventory.brought_by(waiter.address)))
        if obj.gvk not in _NAMED_BY_PODS:
            return bool(awaited)
        named = (need for one in awaited for need in self.of(one) if need.reference.gvk == obj.gvk)
        return any(_may_be(need.reference.name, obj.config.name) for need in named)

    def _resolved(self, obj: KubeObject, reference: Reference) -> Requirement:
        inventory, config = self._inventory, config_of(obj, reference)
        same_cluster = inventory.providers.same_cluster
        if isinstance(reference.name, Null):
            classes = inventory.index.of_kind(STORAGE_CLASS)
            own = [one for one in classes if same_cluster(one.provider, obj.provider)]
            # The cluster may have a default of its own.
            return Requirement(
                obj, reference, tuple(c for c in own if may_be_default(c.body)), False
            )
        declared = inventory.index.find(obj.provider, config, reference.namespaced).declared
        makers = [(one, True) for one in declared]
        if reference.gvk == SECRET:
            later = self.made_later.get(config.identity(True), ())
            makers += [one for one in later if same_cluster(one[0].provider, obj.provider)]
        makers = [one for one in makers if not one[0].resource.excludes(obj.resource)]
        # A volume that is made by hand binds without its class.
        is_static = reference.gvk == STORAGE_CLASS and bool(inventory.index.of_kind(VOLUME))
        is_sure = all(sure for _, sure in makers) and not is_static
        return Requirement(obj, reference, tuple(maker for maker, _ in makers), is_sure)

    def _consumers(self, claim: KubeObject, awaited: KubeObject) -> Iterator[Requirement]:
        if claim is not awaited or claim.gvk != CLAIM or not self._binds_late(claim):
            return
        graph, node = self._inventory.plan.graph, claim.resource.node
        sets = (one for one in self._inventory.index.of_kind(_STATEFUL_SET) if _adopts(one, claim))
        users = list(filter(runs_pods, (*self.users.get(claim, ()), *sets)))
        # A chart that we do not see is taken to mount the claim that it waits for.
        hidden = [*self.unseen_releases, *(o for o in self._inventory.declared if o.gvk is None)]
        is_told = [one for one in hidden if node in graph.nearest_resources(one.resource.node)]
        hidden += (obj for obj in self._inventory.declared if obj.gvk and is_custom(obj.gvk))
        makers = users + is_told or [o for o in hidden if not graph.needs(node, o.resource.node)]
        reference = Reference(CLAIM, claim.config.name)
        yield Requirement(claim, reference, tuple(makers), bool(users or is_told), "consumer")

    def _binds_late(self, claim: KubeObject) -> bool:
        volumes = self._inventory.index.of_kind(VOLUME)
        if any(text(volume.body, "spec", "claimRef", "name") != "" for volume in volumes):
            return False
        storage = claim.provider.view.impact.health.storage
        for need in self.of(claim):
            name = need.reference.name
            if need.reference.gvk != STORAGE_CLASS:
                return False
            modes = [
                text(c.body, "volumeBindingMode") == "WaitForFirstConsumer" for c in need.makers
            ]
            modes += [
                one.waits_for_consumer
                for one in (storage.classes if storage else ())
                if (one.is_default if isinstance(name, Null) else String(one.name) == name)
            ]
            return bool(modes) and all(modes)
        return False


requirements_of = per_inventory(Requirements)


def is_custom(gvk: GroupVersionKind) -> bool:
    return "." in gvk.group and gvk != HELM_RELEASE and not is_builtin_group(gvk.group)


def _references(obj: KubeObject) -> list[Reference]:
    if obj.gvk and is_custom(obj.gvk):
        from tfk8s_doctor.kube.catalog.references import named_in

        return [one for one in named_in("reference", obj.gvk, obj.body) if one.required]
    if obj.gvk is None or not (has_pods(obj.gvk) or obj.gvk in (CLAIM, SECRET)):
        return []
    return once_for(obj.body, _of_builtin, obj.gvk)


def _of_builtin(body: Value, gvk: GroupVersionKind) -> list[Reference]:
    return [one for one in references_of(gvk, body) if not _is_everywhere(one)]


def _is_everywhere(reference: Reference) -> bool:
    name = reference.name
    return isinstance(name, String) and (reference.gvk, name) in _IN_EVERY_NAMESPACE


def config_of(user: KubeObject, reference: Reference) -> ObjectConfig:
    given = reference.namespace
    namespace = user.config.namespace if isinstance(given, Null) else given
    return ObjectConfig(reference.gvk, reference.name, namespace if reference.namespaced else NULL)


def _adopts(stateful_set: KubeObject, claim: KubeObject) -> bool:
    """It takes a claim that has the name which it would give its own."""
    name, own = text(claim.config.name) or "", text(stateful_set.config.name)
    templates = each(stateful_set.body, "spec", "volumeClaimTemplates", "*", "metadata", "name")
    return any(name.startswith(f"{text(one)}-{own}-") for one in templates)


def _may_be(one: Value, other: Value) -> bool:
    return one == other or not (isinstance(one, String) and isinstance(other, String))
