"""A cluster of which the errors of a failed run have told something."""

from __future__ import annotations

from dataclasses import dataclass, field

from tfk8s_doctor.kube.cluster import (
    Absent,
    Applying,
    CannotTell,
    ClusterView,
    ExistingObject,
    FieldConflict,
    ServedKind,
    WrappedView,
)
from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.schema import KindSchema


@dataclass
class Facts:
    absent_kinds: set[GroupVersionKind] = field(default_factory=set)
    schemaless: set[GroupVersionKind] = field(default_factory=set)
    objects: dict[ObjectRef, ExistingObject | Absent] = field(default_factory=dict)
    conflicts: dict[ObjectRef, tuple[FieldConflict, ...]] = field(default_factory=dict)


class WithFacts(WrappedView):
    """They are about the moment of the failure, so they beat what the cluster says now."""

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
