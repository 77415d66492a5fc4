"""Orders roots by hints, where no dependency between them is proven."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tfk8s_doctor.analysis.needs import needs_of
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import shown
from tfk8s_doctor.kube.objects import NAMESPACE
from tfk8s_doctor.kube.views.cluster import ExistingObject
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.remedy.root_order import in_order
from tfk8s_doctor.system.boundary import relative

# In a resource's type, or a module's source.
_MAKES_CLUSTER = re.compile(
    r"(?:kubernetes|k8s|container|containerengine|kind|k3d|lke)_cluster|kubernetes-engine"
    r"|(?<![a-z])(?:eks|aks|gke)(?![a-z])"
)


class LikelyOrder:
    def __init__(self, run: Run, checks: Mapping[str, RootCheck]) -> None:
        self._needs = {n: {need.root for need in needs_of(c.inventory)} for n, c in checks.items()}
        offers: dict[str, list[str]] = {}
        for name, check in checks.items():
            for offer in dict.fromkeys(_offers(check.inventory)):
                offers.setdefault(offer, []).append(name)
        self._hints: dict[str, dict[str, str]] = {}  # by root and the other one: what it may need
        for name, check in checks.items():
            folder = replace(run.folder_of(check), environment=check.environment)
            hints = {o: want for want in _wants(check.inventory) for o in offers.get(want, ())}
            hints |= {relative(o.directory): "the outputs" for o in run.known.may_read(folder)}
            self._hints[name] = {
                other: want
                for other, want in hints.items()
                if other in checks and other not in self._needs[name] and other != name
                if not self._waits(other, name)
            }

    @property
    def roots(self) -> list[str]:
        return in_order({name: {*own, *self._hints[name]} for name, own in self._needs.items()})

    @property
    def linked(self) -> set[str]:
        return {end for name, hints in self._hints.items() for o in hints for end in (name, o)}

    def doubts(self, applied: Sequence[str]) -> Iterator[str]:
        """`applied` holds the roots in the order in which they come to be."""
        for at, name in enumerate(applied):
            for other in (one for one in applied[at + 1 :] if one in self._hints[name]):
                yield (
                    f"The order is not certain: {name} may need {self._hints[name][other]} of"
                    f" {other}. Run fix on each root, in the order that you know."
                )

    def _waits(self, root: str, other: str) -> bool:
        reached, pending = set[str](), [root]
        while pending:
            fresh = self._needs.get(pending.pop(), set()) - reached
            reached |= fresh
            pending += fresh
        return other in reached


def _offers(inventory: Inventory) -> Iterator[str]:
    for installer in inventory.installers.configured:
        yield f"the CRDs for {installer.installation.custom_kind.group}"
    for name in (one.config.name for one in inventory.index.of_kind(NAMESPACE)):
        if isinstance(name, String):
            yield f"the namespace {shown(name)}"
    for node in inventory.plan.graph.nodes.values() if not inventory.declared else ():
        what = node.owner.source if node.kind == "module" else node.name.partition(".")[0]
        if node.applies and _MAKES_CLUSTER.search(what or ""):
            yield "the cluster"


def _wants(inventory: Inventory) -> Iterator[str]:
    """What neither this root nor another known root provides, and no cluster was seen to have."""
    if inventory.declared:
        yield "the cluster"
    for obj in inventory.declared:
        status, place = inventory.kinds.status(obj), inventory.namespace_of(obj)
        has_kind = status and (status.served or status.installers or status.elsewhere)
        if obj.gvk and status and status.custom and not has_kind:
            yield f"the CRDs for {obj.gvk.group}"
        if place is None or place.creators or place.elsewhere:
            continue
        if isinstance(place.name, String) and not isinstance(place.answer, ExistingObject):
            yield f"the namespace {shown(place.name)}"
