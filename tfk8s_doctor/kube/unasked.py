"""A cluster that we were told to ask and could not."""

from __future__ import annotations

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


class UnaskedCluster(WrappedView):
    """What holds for any cluster still holds. For the rest, it gives the reason."""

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
