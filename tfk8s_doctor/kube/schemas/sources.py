"""What a source of schemas answers, and the two that read the shipped table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Protocol

from tfk8s_doctor.kube.crds import CustomKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.schemas.table import UNNUMBERED, shipped_group
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.versions import Version
from tfk8s_doctor.model.words import listed

NEWEST = "its project's newest release"  # as an origin


class Candidate(NamedTuple):
    """A CRD that the cluster may have."""

    crd: CustomKind
    origin: str  # a chart or a file
    releases: tuple[Version, Version] | None = None  # the first and the last, of a chart
    is_current: bool = True  # False where a later release has changed or dropped it

    def schema(self, version: str) -> KindSchema | None:
        return (self.crd.versions or {}).get(version)

    def serves(self, version: str) -> bool:
        return self.crd.versions is None or version in self.crd.versions


@fast_dataclass
class Candidates:
    all: tuple[Candidate, ...]  # the likeliest first
    is_exact: bool = False  # the cluster has the first, and so there is no other

    @property
    def has_history(self) -> bool:
        return any(one.releases for one in self.all)

    @property
    def namespaced(self) -> bool | None:
        scopes = {one.crd.namespaced for one in self.all} - {None}
        return scopes.pop() if len(scopes) == 1 else None

    def with_schema(self, version: str) -> list[Candidate]:
        return [one for one in self.all if one.schema(version)]

    def schema(self, version: str) -> KindSchema | None:
        return next(filter(None, (one.schema(version) for one in self.all)), None)


class SchemaSource(Protocol):
    def find(self, group: str, kind: str) -> Candidates | None:
        """None if it does not know the kind."""


class PinnedReleases:
    """The table, at the releases that the settings name."""

    def __init__(self, versions: Mapping[str, Version]) -> None:
        self._versions = versions

    def find(self, group: str, kind: str) -> Candidates | None:
        for chart, version in self._versions.items():
            if crd := shipped_group(group).at(chart, version, kind):
                return Candidates((Candidate(crd, chart, (version, version)),), is_exact=True)
        return None


class AnyRelease:
    """The table, with no release known."""

    def find(self, group: str, kind: str) -> Candidates | None:
        return _any_release(group, kind)


@cache
def _any_release(group: str, kind: str) -> Candidates | None:
    table = shipped_group(group)
    # Of several charts' newest releases, the one with the most fields is most likely the latest.
    spans = sorted(
        table.history(kind),
        key=lambda span: (span.is_current, span.is_current and table.size(span), span.last),
        reverse=True,
    )
    found = (
        Candidate(table.custom_kind(kind, span), NEWEST)
        if span.chart == UNNUMBERED
        else Candidate(
            table.custom_kind(kind, span), span.chart, (span.first, span.last), span.is_current
        )
        for span in spans
    )
    return Candidates(tuple(found)) if spans else None


def first_to_know(sources: Iterable[SchemaSource], group: str, kind: str) -> Candidates | None:
    return next(filter(None, (source.find(group, kind) for source in sources)), None)


def named(candidates: Sequence[Candidate]) -> str:
    """As in "cert-manager 1.12.0 to 1.17.4". Releases between those need not all be meant."""
    by_origin: dict[str, list[Version]] = {}
    for one in candidates:
        by_origin.setdefault(one.origin, []).extend(one.releases or ())
    names = []
    for origin, versions in by_origin.items():
        ends = dict.fromkeys([min(versions), max(versions)] if versions else [])
        names.append(f"{origin} {' to '.join('.'.join(map(str, end)) for end in ends)}".rstrip())
    return listed(names, 2)
