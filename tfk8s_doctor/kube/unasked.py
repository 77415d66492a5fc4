"""A cluster that we were told to ask and could not."""

from __future__ import annotations

from tfk8s_doctor.kube.cluster import (
    Absent,
    Applying,
    CannotTell,
    ClusterView,
    ExistingObject,
    FieldConflict,
    Questions,
    ServedKind,
)
from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.stakes import Stakes
from tfk8s_doctor.model.frozen import frozen


@frozen
class UnaskedCluster:
    """What holds for any cluster still holds. For the rest, it gives the reason."""

    assumed: ClusterView
    reason: str

    @property
    def name(self) -> str:
        return self.assumed.name

    @property
    def stakes(self) -> Stakes:
        return Stakes()

    def prefetch(self, questions: Questions) -> None:
        """There is nobody to ask."""

    def kind(self, gvk: GroupVersionKind) -> ServedKind | Absent | CannotTell:
        answer = self.assumed.kind(gvk)
        return CannotTell(self.reason) if isinstance(answer, CannotTell) else answer

    def schema(self, gvk: GroupVersionKind) -> KindSchema | CannotTell:
        return self.assumed.schema(gvk)

    def object(self, ref: ObjectRef) -> ExistingObject | Absent | CannotTell:
        answer = self.assumed.object(ref)
        return CannotTell(self.reason) if isinstance(answer, CannotTell) else answer

    def conflicts(self, applying: Applying) -> tuple[FieldConflict, ...] | CannotTell:
        return CannotTell(self.reason)
