"""A cluster with the CRDs and namespaces that the user's settings vouch for."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from tfk8s_doctor.kube.builtin import is_builtin_group
from tfk8s_doctor.kube.cluster import (
    Absent,
    CannotTell,
    ClusterView,
    ExistingObject,
    ServedKind,
    TakenAsPresent,
    WrappedView,
)
from tfk8s_doctor.kube.objects import NAMESPACE, GroupVersionKind, ObjectRef

if TYPE_CHECKING:
    from tfk8s_doctor.kube.catalog import Catalog


class WithPresent(WrappedView):
    """Where the cluster itself says yes, its answer stands."""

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
