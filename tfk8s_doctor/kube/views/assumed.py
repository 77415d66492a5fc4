"""A cluster that serves the built-in kinds, and about which nothing else is known."""

from __future__ import annotations

import re
from functools import cache

from tfk8s_doctor.kube.builtin.definitions import (
    NEWEST_RELEASE,
    OLDEST_RELEASE,
    read_data,
    schema_of,
)
from tfk8s_doctor.kube.builtin.kinds import (
    BuiltinKind,
    best_first,
    builtin_kinds,
    is_builtin_group,
    is_stable,
    maturity,
)
from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.kube.objects import LIST, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.views.admission import Admission
from tfk8s_doctor.kube.views.cluster import (
    Absent,
    Applying,
    CannotTell,
    ExistingObject,
    FieldConflict,
    Questions,
    ServedKind,
)
from tfk8s_doctor.kube.views.impact import ChangeImpact
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.patterns import lazy_pattern

# Kubernetes supports three releases, and the clouds keep one more.
SUPPORTED_RELEASES = 4
# As `kubectl version` and the clouds print it: 1.33, v1.33.4, 1.33.4-gke.100, 1.33+
_VERSION = lazy_pattern(r"v?1\.(\d{1,3})(?:\.\d{1,4})?(?:[-+][\w.+-]*)?", re.ASCII)
_KIND_LIKENESS = 0.85
_NOT_ASKED = CannotTell("no cluster was asked", asked=False)


class AssumedCluster:
    """Without a version it may be any supported release, or one newer than we know."""

    def __init__(self, version: str | None = None) -> None:
        self._stated = None if version is None else _release_of(version)
        self.version = f"1.{self._stated}" if self._stated else None
        self.full_version = version and version.strip().removeprefix("v")
        # The one release whose kinds and fields count, if we have its data.
        self._exact = self._stated if (self._stated or 0) <= NEWEST_RELEASE else None
        self._newest = self._exact or NEWEST_RELEASE
        self._oldest = self._newest if self._stated else NEWEST_RELEASE - SUPPORTED_RELEASES + 1
        self.identity = None
        self.impact, self.admission = ChangeImpact(), Admission()
        self._answers: dict[GroupVersionKind, ServedKind | Absent | CannotTell] = {}

    @property
    def name(self) -> str:
        if self._stated:
            return f"Kubernetes 1.{self._stated}"
        return f"Kubernetes 1.{self._oldest} or later"

    def prefetch(self, questions: Questions) -> None:
        """There is nobody to ask."""

    def kind(self, gvk: GroupVersionKind) -> ServedKind | Absent | CannotTell:
        if gvk not in self._answers:
            known = builtin_kinds().get(gvk)
            self._answers[gvk] = self._listed(gvk, known) if known else self._unlisted(gvk)
        return self._answers[gvk]

    def schema(self, gvk: GroupVersionKind) -> KindSchema | CannotTell:
        known = builtin_kinds().get(gvk)
        if known is None or known.schema is None or not self._may_exist(known):
            return CannotTell(f"the schema of {gvk} is in the cluster", asked=False)
        return schema_of(known.schema, self._exact)

    def object(self, ref: ObjectRef) -> ExistingObject | Absent | CannotTell:
        if (ref.gvk, f"{ref.namespace or ''}/{ref.name}") in _in_every_cluster():
            return ExistingObject("Kubernetes itself")
        return _NOT_ASKED

    def conflicts(self, applying: Applying) -> tuple[FieldConflict, ...] | CannotTell:
        return _NOT_ASKED

    def _may_exist(self, known: BuiltinKind) -> bool:
        return any(map(known.exists_in, range(self._oldest, self._newest + 1)))

    def _serves(self, known: BuiltinKind) -> bool:
        return known.by_default and known.exists_in(self._newest)

    def _listed(
        self, gvk: GroupVersionKind, known: BuiltinKind
    ) -> ServedKind | Absent | CannotTell:
        if self._serves(known) and known.exists_in(self._oldest):
            return ServedKind(known.namespaced)
        if not self._may_exist(known):
            return Absent(self._served_as(gvk.kind, gvk), if_recent=self._stated is None)
        if known.by_default:
            return CannotTell(f"only some supported releases serve {gvk}", asked=False)
        return CannotTell(f"{gvk} is served only where it is switched on", asked=False)

    def _unlisted(self, gvk: GroupVersionKind) -> Absent | CannotTell:
        if gvk == LIST:
            return CannotTell("a List is not an object", asked=False)
        builtin = is_builtin_group(gvk.group)
        if "." in gvk.group and not builtin:  # a CRD's group must hold a dot
            return CannotTell(f"{gvk} is not a built-in kind", asked=False)
        names = {other.kind for other in builtin_kinds()}
        meant = near_name(gvk.kind, names, _KIND_LIKENESS)
        near = self._served_as(meant, gvk) if meant else ()
        if builtin and self._may_be_new(gvk, near):
            return CannotTell(f"{gvk} may be switched on, or newer than we know", asked=False)
        return Absent(near)

    def _may_be_new(self, gvk: GroupVersionKind, near: tuple[GroupVersionKind, ...]) -> bool:
        stage, major, _ = maturity(gvk.version)
        if stage == 0 or not gvk.kind[:1].isupper() or not gvk.kind.isalnum():
            return False
        if is_stable(gvk.version):
            # A kind that is on trial today may graduate, and wholly new ones come.
            return self._exact is None and not near and bool(gvk.group)
        # Trial versions come and go behind feature gates, but not once a kind is stable.
        settled = [other for other in near if other.kind == gvk.kind]
        return bool(gvk.group) and all(maturity(other.version)[1] < major for other in settled)

    def _served_as(self, kind: str, wanted: GroupVersionKind) -> tuple[GroupVersionKind, ...]:
        served = (gvk for gvk, known in builtin_kinds().items() if self._serves(known))
        return tuple(best_first((gvk for gvk in served if gvk.kind == kind), wanted))


def _release_of(version: str) -> int:
    found = _VERSION.fullmatch(version.strip())
    if found is None:
        raise InputError(f"{version!r} is not a Kubernetes version such as 1.{NEWEST_RELEASE}")
    if int(found[1]) < OLDEST_RELEASE:
        raise InputError(
            f"Kubernetes {version} is too old: the oldest known release is 1.{OLDEST_RELEASE}"
        )
    return int(found[1])


@cache
def _in_every_cluster() -> set[tuple[GroupVersionKind, str]]:
    rows = read_data("objects.json").items()
    return {(GroupVersionKind.of(*kind.split()), name) for kind, names in rows for name in names}
