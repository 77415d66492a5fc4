"""A view of one cluster. Each question is answered yes, no or "cannot tell"."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from typing import Any, Protocol

from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.views.admission import Admission, AdmissionQuestions
from tfk8s_doctor.kube.views.impact import ChangeImpact, ImpactQuestions
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple


@fast_dataclass
class Absent:
    """The cluster said that it has no such thing."""

    # For a kind: what the cluster serves instead, in the same group or under the same name.
    near: tuple[GroupVersionKind, ...] = ()
    if_recent: bool = False  # only on the assumption that the cluster runs a supported release


@fast_dataclass
class CannotTell:
    reason: str
    asked: bool = True  # False where no cluster was asked, so that nothing went wrong


@fast_dataclass
class ServedKind:
    namespaced: bool | None  # None where only the user's settings say that it is served


class ManagedField(NamedTuple):
    path: tuple[str, ...]
    manager: str


@fast_dataclass
class ExistingObject:
    """What we keep of an object. None of it is secret."""

    owner: str | None = None  # 'the Helm release "shop/web"', 'Argo CD', 'the Deployment "web"'
    terminating: bool = False
    # Of an object that several managers share: the names of what each has set, outside lists.
    fields: tuple[ManagedField, ...] = field(default=(), kw_only=True)


@fast_dataclass
class TakenAsPresent(ExistingObject):
    """The user's settings say that it exists. The state may hold it too."""


@fast_dataclass
class FieldConflict:
    """A field that another manager owns, and that a manifest would set to another value."""

    path: tuple[str | int, ...]  # in the manifest
    manager: str


@fast_dataclass
class Applying:
    """A server-side apply that Terraform will make to an object that may exist."""

    ref: ObjectRef
    manifest: Mapping[str, Any]  # from `to_python`, so it may hold unknown and opaque values
    manager: str


@fast_dataclass(frozen=False)
class Questions:
    """All that the rules will ask of a cluster."""

    kinds: set[GroupVersionKind] = field(default_factory=set)
    schemas: set[GroupVersionKind] = field(default_factory=set)
    objects: set[ObjectRef] = field(default_factory=set)
    applies: list[Applying] = field(default_factory=list)
    admission: AdmissionQuestions = field(default_factory=AdmissionQuestions)
    impact: ImpactQuestions = field(default_factory=ImpactQuestions)


class ClusterView(Protocol):
    """Only `prefetch` does I/O. What it was not asked for, the view cannot tell."""

    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str | None:
        """Equal for two views of one server. None where no server was asked."""

    @property
    def version(self) -> str | None:
        """Its release, such as "1.33", where that is known."""

    @property
    def full_version(self) -> str | None:
        """As far as it is known, with a cloud's suffix: "1.33.4-eks-1"."""

    @property
    def impact(self) -> ChangeImpact: ...

    @property
    def admission(self) -> Admission: ...

    def prefetch(self, questions: Questions) -> None: ...

    def kind(self, gvk: GroupVersionKind) -> ServedKind | Absent | CannotTell: ...

    def schema(self, gvk: GroupVersionKind) -> KindSchema | CannotTell: ...

    def object(self, ref: ObjectRef) -> ExistingObject | Absent | CannotTell: ...

    def conflicts(self, applying: Applying) -> tuple[FieldConflict, ...] | CannotTell: ...


class WrappedView:
    """A base for the views that change some of another view's answers."""

    def __init__(self, view: ClusterView) -> None:
        self.view = view
        self.name, self.identity = view.name, view.identity
        self.impact, self.admission = view.impact, view.admission

    @property
    def version(self) -> str | None:
        return self.view.version  # a live view learns it when it connects

    @property
    def full_version(self) -> str | None:
        return self.view.full_version

    def prefetch(self, questions: Questions) -> None:
        self.view.prefetch(questions)

    def kind(self, gvk: GroupVersionKind) -> ServedKind | Absent | CannotTell:
        return self.view.kind(gvk)

    def schema(self, gvk: GroupVersionKind) -> KindSchema | CannotTell:
        return self.view.schema(gvk)

    def object(self, ref: ObjectRef) -> ExistingObject | Absent | CannotTell:
        return self.view.object(ref)

    def conflicts(self, applying: Applying) -> tuple[FieldConflict, ...] | CannotTell:
        return self.view.conflicts(applying)
