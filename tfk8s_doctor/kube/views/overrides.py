"""Views that change a cluster's answers: by the settings, by a log, or for lack of access."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from tfk8s_doctor.kube.builtin import is_builtin_group
from tfk8s_doctor.kube.objects import NAMESPACE, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.views.cluster import (
    Absent,
    Applying,
    CannotTell,
    ClusterView,
    ExistingObject,
    FieldConflict,
    ServedKind,
    TakenAsPresent,
    WrappedView,
)
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

if TYPE_CHECKING:
    from tfk8s_doctor.kube.catalog import Catalog


class WithPresent(WrappedView):
    """Adds what the settings declare. A cluster's own yes stands."""

    def __init__(
        self, view: ClusterView, crds: Sequence[str], namespaces: Sequence[str], catalog: Catalog
    ) -> None:
        super().__init__(view)
        self._crds = crds
        self._namespaces = namespaces
        self._catalog = catalog

    def kind(self, gvk: GroupVersionKind) -> ServedKind | Absent | CannotTell:
        answer = self.view.kind(gvk)
        if isinstance(answer, ServedKind) or not self._is_vouched_for(gvk):
            return answer
        if isinstance(answer, Absent) and any(
            (other.group, other.kind) == (gvk.group, gvk.kind) for other in answer.near
        ):
            return answer  # the CRD is there, and lacks this version
        known = self._catalog.known_kind(gvk.group, gvk.kind)
        return ServedKind(known.namespaced if known else None)

    def object(self, ref: ObjectRef) -> ExistingObject | Absent | CannotTell:
        answer = self.view.object(ref)
        if ref.gvk != NAMESPACE or isinstance(answer, ExistingObject):
            return answer
        vouched = any(fnmatchcase(ref.name, pattern) for pattern in self._namespaces)
        return TakenAsPresent() if vouched else answer

    def _is_vouched_for(self, gvk: GroupVersionKind) -> bool:
        if "." not in gvk.group or is_builtin_group(gvk.group):
            return False
        names = [gvk.group, f"{gvk.group}/{gvk.kind}"]
        crd_names = [f"{plural}.{gvk.group}" for plural in _plurals(gvk.kind.lower())]
        return any(
            pattern in crd_names or any(fnmatchcase(name, pattern) for name in names)
            for pattern in self._crds
        )


def _plurals(kind: str) -> tuple[str, ...]:
    """A CRD's author chooses the plural, and nearly always one of these."""
    return kind, f"{kind}s", f"{kind}es", f"{kind.removesuffix('y')}ies"


class UnaskedCluster(WrappedView):
    """Answers what is true of any cluster, and else says why it was not asked."""

    def __init__(self, assumed: ClusterView, reason: str) -> None:
        super().__init__(assumed)
        self._unanswered = CannotTell(reason)

    def kind(self, gvk: GroupVersionKind) -> ServedKind | Absent | CannotTell:
        answer = self.view.kind(gvk)
        return self._unanswered if isinstance(answer, CannotTell) else answer

    def object(self, ref: ObjectRef) -> ExistingObject | Absent | CannotTell:
        answer = self.view.object(ref)
        return self._unanswered if isinstance(answer, CannotTell) else answer

    def conflicts(self, applying: Applying) -> tuple[FieldConflict, ...] | CannotTell:
        return self._unanswered


@fast_dataclass(frozen=False)
class Facts:
    absent_kinds: set[GroupVersionKind] = field(default_factory=set)
    schemaless: set[GroupVersionKind] = field(default_factory=set)
    objects: dict[ObjectRef, ExistingObject | Absent] = field(default_factory=dict)
    conflicts: dict[ObjectRef, tuple[FieldConflict, ...]] = field(default_factory=dict)


class WithFacts(WrappedView):
    """Facts from a log. They date from the failure, so they beat the cluster's answers."""

    def __init__(self, view: ClusterView, facts: Facts) -> None:
        super().__init__(view)
        self._facts = facts

    def kind(self, gvk: GroupVersionKind) -> ServedKind | Absent | CannotTell:
        answer = self.view.kind(gvk)
        if gvk in self._facts.absent_kinds:
            return Absent(answer.near if isinstance(answer, Absent) else ())
        is_served = gvk in self._facts.schemaless and isinstance(answer, CannotTell)
        return ServedKind(None) if is_served else answer

    def schema(self, gvk: GroupVersionKind) -> KindSchema | CannotTell:
        answer = self.view.schema(gvk)
        is_open = gvk in self._facts.schemaless and isinstance(answer, CannotTell)
        return KindSchema.from_crd({"type": "object"}) if is_open else answer

    def object(self, ref: ObjectRef) -> ExistingObject | Absent | CannotTell:
        told, own = self._facts.objects.get(ref), self.view.object(ref)
        return own if told is None or type(own) is type(told) else told  # it may know the owner

    def conflicts(self, applying: Applying) -> tuple[FieldConflict, ...] | CannotTell:
        return self._facts.conflicts.get(applying.ref) or self.view.conflicts(applying)
