"""What only a cluster can tell of a change: what it would refuse, and what would be lost."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal, TypeAlias

from tfk8s_doctor.kube.objects import ObjectRef
from tfk8s_doctor.kube.views.health import Health, HealthQuestions
from tfk8s_doctor.lang.values import Value, ValuePath, to_python
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple

Transition: TypeAlias = Literal["add", "change", "remove"]

# Enough to notice that a manifest has changed, and too few to recover a value from.
_CHECKSUM_DIGITS = 4


class Update(NamedTuple):
    """A body that will be written over an object which may exist."""

    ref: ObjectRef
    checksum: str

    @classmethod
    def of(cls, ref: ObjectRef, body: Value) -> Update:
        return cls(ref, checksum(to_python(body)))


class RefusedChange(NamedTuple):
    path: ValuePath
    transition: Transition
    part: str  # the immutable field that holds it: spec.selector
    says: str
    doubt: str | None = None
    seen: bool = True  # False where a value is opaque, and may be the same


class Holder(NamedTuple):
    """A namespace or a CRD: deleting it deletes the objects that it holds."""

    namespace: str | None
    group: str = ""
    kind: str | None = None  # None: every kind of the group


class Count(NamedTuple):
    kind: str
    number: int


class HeldObjects(NamedTuple):
    counts: tuple[Count, ...]
    whole: bool  # False where some kinds could not be listed


class StoredCrd(NamedTuple):
    group: str
    kind: str
    served: tuple[str, ...]
    stored: tuple[str, ...]  # `status.storedVersions`
    kept: bool  # by `helm.sh/resource-policy`


@fast_dataclass(frozen=False)
class ImpactQuestions:
    updates: dict[Update, Value] = field(default_factory=dict)  # each with its body
    holders: set[Holder] = field(default_factory=set)
    crds: set[ObjectRef] = field(default_factory=set)  # a CRD, or a release for those that it owns
    health: HealthQuestions = field(default_factory=HealthQuestions)

    def add(self, other: ImpactQuestions) -> None:
        self.updates |= other.updates
        self.holders |= other.holders
        self.crds |= other.crds
        self.health.topics |= other.health.topics


@fast_dataclass(frozen=False)
class ChangeImpact:
    """The answers. Where there is none, the files and the state decide alone."""

    refused: dict[Update, tuple[RefusedChange, ...]] = field(default_factory=dict)
    contents: dict[Holder, HeldObjects] = field(default_factory=dict)
    crds: dict[ObjectRef, tuple[StoredCrd, ...]] = field(default_factory=dict)
    health: Health = field(default_factory=Health)


def checksum(manifest: Mapping[str, Any]) -> str:
    """Unknown and opaque values all count as one."""
    text = json.dumps(manifest, sort_keys=True, default=lambda gap: "(missing)")
    return hashlib.sha256(text.encode()).hexdigest()[:_CHECKSUM_DIGITS]
