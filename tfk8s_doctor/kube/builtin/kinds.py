"""The built-in kinds and their lifetimes. A release is its minor number: 34 for 1.34."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache

from tfk8s_doctor.kube.builtin.definitions import NEWEST_RELEASE, read_data
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern

DEFAULT_VERSION = f"1.{NEWEST_RELEASE}"

_VERSION = lazy_pattern(r"v(\d{1,4})(?:(alpha|beta)(\d{1,4}))?")


class BuiltinKind(NamedTuple):
    namespaced: bool
    first: int | None  # None: as far back as we know
    last: int | None  # None: still there in the newest release
    by_default: bool  # False if the server has to be told to serve it
    schema: str | None  # the name of its definition

    def exists_in(self, release: int) -> bool:
        return (self.first or release) <= release <= (self.last or release)


@cache
def builtin_kinds() -> Mapping[GroupVersionKind, BuiltinKind]:
    rows = read_data("kinds.json")
    return {GroupVersionKind.of(*key.split()): BuiltinKind(**row) for key, row in rows.items()}


def is_builtin_group(group: str) -> bool:
    """Whether Kubernetes serves it, or once did. Many CRD groups end in k8s.io too."""
    return group in _groups()


def removed_in(gvk: GroupVersionKind) -> str | None:
    """The first release without it."""
    known = builtin_kinds().get(gvk)
    return f"1.{known.last + 1}" if known and known.last else None


def replacement(gvk: GroupVersionKind) -> GroupVersionKind | None:
    """What to write today for a removed version of a kind."""
    if removed_in(gvk) is None:
        return None
    current = (other for other, row in builtin_kinds().items() if row.last is None)
    return next(iter(best_first((other for other in current if other.kind == gvk.kind), gvk)), None)


def best_first(
    candidates: Iterable[GroupVersionKind], wanted: GroupVersionKind
) -> list[GroupVersionKind]:
    """Those of the wanted group first, then by Kubernetes' own order of versions."""
    return sorted(
        candidates, key=lambda gvk: (gvk.group == wanted.group, maturity(gvk.version)), reverse=True
    )


def maturity(version: str) -> tuple[int, int, int]:
    """Starts with 3 for a stable version, 2 for beta, 1 for alpha and 0 for no version at all."""
    found = _VERSION.fullmatch(version)
    if found is None:
        return 0, 0, 0
    return ("alpha", "beta", None).index(found[2]) + 1, int(found[1]), int(found[3] or 0)


def is_stable(version: str) -> bool:
    return maturity(version)[0] == 3


@cache
def _groups() -> frozenset[str]:
    return frozenset(gvk.group for gvk in builtin_kinds())
