"""What a cluster lets the user do: the questions of --dry-run, and their answers."""

from __future__ import annotations

from dataclasses import field
from typing import Literal

from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple


class AccessRequest(NamedTuple):
    verb: str
    gvk: GroupVersionKind
    namespace: str | None
    name: str | None  # None for any object, and where we cannot see it


class DryRunCall(NamedTuple):
    """A write that Terraform will make, to be sent as a dry run."""

    ref: ObjectRef
    method: Literal["create", "apply", "merge"]
    body: str  # JSON, with no secret in it
    manager: str = ""


class Denied(NamedTuple):
    permission: str  # 'create configmaps in the namespace "shop"'


class Rejected(NamedTuple):
    by: Literal["validation", "admission", "authorization", "broken webhook"]
    message: str  # the server's own, without the values that it repeats
    in_full: str = ""  # with them: to be searched, and never shown


class Unanswered(NamedTuple):
    reason: str
    failed: bool = True  # False where nothing went wrong, and the question cannot be put yet


@fast_dataclass(frozen=False)
class AdmissionQuestions:
    lists_crds: bool = False
    access: set[AccessRequest] = field(default_factory=set)
    trials: set[DryRunCall] = field(default_factory=set)


@fast_dataclass(frozen=False)
class Admission:
    """In the tables, None means allowed."""

    lists_crds: bool | None = None  # whether the user may; None where we cannot tell
    other_login: bool = False  # the user chose the kubeconfig or the context, not the provider
    refuses_login: bool = False  # it answers 401 Unauthorized
    sends: bool = False  # whether it makes dry runs and access reviews
    release_store: GroupVersionKind | None = None  # the kind in which Helm keeps its records
    access: dict[AccessRequest, Denied | Unanswered | None] = field(default_factory=dict)
    trials: dict[DryRunCall, Rejected | Unanswered | None] = field(default_factory=dict)
