"""Whether anything meets a requirement: the files, the state, the cluster, or something unseen."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import chain
from typing import Literal

from tfk8s_doctor.analysis.waits.requirements import Requirement, is_custom, requirements_of
from tfk8s_doctor.analysis.waits.waiting import is_new
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, PriorObject
from tfk8s_doctor.kube.objects import SECRET, GroupVersionKind
from tfk8s_doctor.kube.views.cluster import Absent, ExistingObject
from tfk8s_doctor.kube.waits.fields import each, text, texts
from tfk8s_doctor.kube.waits.references import CONFIG_MAP, STORAGE_CLASS, VOLUME
from tfk8s_doctor.lang.values import Null, String
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.lifecycle import ignored_paths

# Resource types of other providers that put objects into a cluster.
_INSTALLS = lazy_pattern(
    r"addon|extension|kustomiz|k8s|flux|argocd|rancher|carvel|_default_service"
)
# Annotations and labels that ask a controller to fill an object in.
_ASKS_CONTROLLER = lazy_pattern(r"inject|generat|replicat|reflect|sealed|sync")
_ROLES = ("Role", "ClusterRole")
_NOT_LETTERS = lazy_pattern(r"[-_.]")
_SHORTEST_SLIP = 4  # in a shorter word, one letter is a difference that is meant


class Lack(NamedTuple):
    """How we know that an object is not there."""

    proof: Literal["removed", "cluster", "near miss"]
    removed: PriorObject | None = None
    near: KubeObject | None = None
    doubts: tuple[str, ...] = ()


class Lacks:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._requirements = requirements_of(inventory)
        # What nothing names, by the numbers in its name, which no slip changes.
        self._spare: dict[GroupVersionKind, dict[tuple[str, ...], list[KubeObject]]] = {}
        self._hidden: dict[GroupVersionKind, list[KubeObject]] = {}
        self._creating: dict[GroupVersionKind, list[Instance]] = {}
        self._near: dict[tuple[object, ...], KubeObject | None] = {}

    def of(self, need: Requirement) -> Lack | None:
        """None where it is there, or may well be."""
        name, gvk = need.reference.name, need.reference.gvk
        if need.makers or need.role != "object" or not isinstance(name, (String, Null)):
            return None
        if gvk in (STORAGE_CLASS, VOLUME) and not is_new(self._inventory, need.user):
            return None  # its claims are bound by now
        owners = self._requirements.owners(need)
        if owners.declared_elsewhere or owners.recorded_elsewhere or self._may_be_declared(need):
            return None
        for old in owners.recorded:
            now = self._inventory.brought_by(old.address)
            is_gone = old.is_deleted or (now and self._inventory.makes_another(now[0]))
            if not is_gone or (now and not now[0].applier.deletes(now[0].resource.argument)):
                return None
            return Lack("removed", old, doubts=self._unseen_makers(need))
        if isinstance(owners.in_cluster, ExistingObject) or self._is_made_by_own_pods(need):
            return None
        is_absent: bool | None = isinstance(owners.in_cluster, Absent)
        if gvk == STORAGE_CLASS and (is_absent := self._lacks_class(need)) is False:
            return None
        near = self._near_miss(need)
        if is_absent:
            return Lack("cluster", near=near, doubts=self._unseen_makers(need))
        return Lack("near miss", None, near, ("the cluster may have it",)) if near else None

    def may_be_written(self, need: Requirement) -> bool:
        """Whether a role here lets some pod change an object of that kind."""
        verbs = ("update", "patch")
        return any(_allows(role, need.reference.gvk, *verbs) for role in self._roles)

    @cached_property
    def _roles(self) -> list[KubeObject]:
        return [obj for obj in self._inventory.objects if obj.gvk and obj.gvk.kind in _ROLES]

    def _lacks_class(self, need: Requirement) -> bool | None:
        storage, name = need.user.provider.view.impact.health.storage, text(need.reference.name)
        if self._inventory.index.of_kind(VOLUME):
            return False
        if storage is None:
            return None
        has_it = any(one.name == name if name else one.is_default for one in storage.classes)
        return not has_it and name not in storage.free

    def _may_be_declared(self, need: Requirement) -> bool:
        """Under a name that we cannot see, or by a custom resource of another root."""
        inventory, config, gvk = self._inventory, need.config, need.reference.gvk
        if gvk not in self._hidden:
            later = self._requirements.made_later if gvk == SECRET else {}
            makers = [obj for made in later.values() for obj, _ in made]
            self._hidden[gvk] = [
                obj
                for obj in (*inventory.index.of_kind(gvk), *makers)
                if None in (text(obj.config.name), text(obj.config.namespace))
            ]
        others = (inventory.surroundings.inventories[one] for one in inventory.index.other_roots)
        return any(
            text(obj.config.name) is None or obj.config.name == config.name or obj.gvk != gvk
            for obj in self._hidden[gvk]
        ) or (
            gvk == SECRET
            and any(config.identity(True) in requirements_of(one).made_later for one in others)
        )

    def _is_made_by_own_pods(self, need: Requirement) -> bool:
        """As a chart's Job writes the certificate that its Deployment mounts."""
        own = self._inventory.brought_by(need.user.address)
        return any(_allows(obj, need.reference.gvk, "create") for obj in own)

    def _unseen_makers(self, need: Requirement) -> tuple[str, ...]:
        inventory, user, gvk = self._inventory, need.user, need.reference.gvk
        graph = inventory.plan.graph
        if gvk not in self._creating:
            self._creating[gvk] = [
                obj.resource
                for obj in inventory.objects
                if obj.gvk is None or is_custom(obj.gvk) or _allows(obj, gvk, "create")
            ]
        makers = chain(self._creating[gvk], self._installing, inventory.hints.of_namespaces(user))
        early = (
            one
            for one in makers
            if one.pending is not False and not graph.needs(one.node, user.resource.node)
        )
        return tuple(f"{one.address} may create it" for one in [next(early, None)] if one)

    @cached_property
    def _installing(self) -> list[Instance]:
        plan = self._inventory.plan
        releases = (one.resource for one in self._requirements.unseen_releases)
        return [*releases, *plan.absent_modules(), *plan.instances(_INSTALLS.search)]

    def _near_miss(self, need: Requirement) -> KubeObject | None:
        """An object that nothing names, with a like name or in another namespace."""
        config, namespaced, provider = need.config, need.reference.namespaced, need.user.provider
        if (key := (config.identity(namespaced), provider)) not in self._near:
            same_cluster = self._inventory.providers.same_cluster
            found = (obj for obj in self._alike(need) if same_cluster(obj.provider, provider))
            self._near[key] = next(found, None)
        return self._near[key]

    def _alike(self, need: Requirement) -> Iterator[KubeObject]:
        gvk, namespaced = need.reference.gvk, need.reference.namespaced
        if gvk not in self._spare:
            self._spare[gvk] = defaultdict(list)
            for obj in self._inventory.index.of_kind(gvk):
                if obj not in self._requirements.users:
                    self._spare[gvk][_numbers(text(obj.config.name) or "")].append(obj)
        name, namespace = text(need.config.name), need.config.effective_namespace(namespaced)
        for obj in self._spare[gvk][_numbers(name)] if name else ():
            own, place = text(obj.config.name), obj.config.effective_namespace(namespaced)
            if own == name:
                # An annotation may ask a controller to copy it.
                is_copied = any(each(obj.body, "metadata", "annotations"))
                if text(place) and text(namespace) and not is_copied:
                    yield obj
            elif own and name and place == namespace and is_near_miss(name, own):
                yield obj


lacks_of = per_inventory(Lacks)


def is_near_miss(one: str, other: str) -> bool:
    """Whether two names differ as by a slip of the hand. "db-1" and "db-2" do not."""
    if abs(len(one) - len(other)) > 2 or _numbers(one) != _numbers(other):
        return False
    first, second = (_NOT_LETTERS.sub("", name.lower()) for name in (one, other))
    if first == second:
        return True
    words = [set(_NOT_LETTERS.split(name)) for name in (one, other)]
    if min(map(len, words[0] ^ words[1]), default=0) < _SHORTEST_SLIP:
        return False
    same = sum(block.size for block in SequenceMatcher(None, first, second).get_matching_blocks())
    return max(len(first), len(second)) - same <= 1


def _numbers(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+", name))


def _allows(role: KubeObject, gvk: GroupVersionKind, *verbs: str) -> bool:
    """Whether it is a role that grants one of the verbs on the kind."""
    if role.gvk is None or role.gvk.kind not in _ROLES:
        return False
    plurals = {"*", None, f"{gvk.kind.lower()}s", f"{gvk.kind.lower()}es"}
    return any(
        plurals.intersection(texts(rule, "resources"))
        and {"*", None, *verbs}.intersection(texts(rule, "verbs"))
        for rule in each(role.body, "rules", "*")
    )


def may_gain_keys(inventory: Inventory, obj: KubeObject) -> bool:
    """Whether something else may write to a Secret or a ConfigMap."""
    metadata = [*each(obj.body, "metadata", "annotations"), *each(obj.body, "metadata", "labels")]
    keys = (key for one in metadata for key in getattr(one, "entries", ["inject"]))
    return (
        obj.gvk not in (SECRET, CONFIG_MAP)
        or text(obj.body, "type") not in ("", "Opaque", "kubernetes.io/basic-auth")
        or any(_ASKS_CONTROLLER.search(key) for key in keys)
        or bool(ignored_paths(obj.resource.block))
        or any(
            target.is_patched and obj in inventory.owners_of_target(target).declared
            for target in inventory.targets
        )
    )
