"""The `crds` tables of an entry: kinds of one group, and when they are installed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from tfk8s_doctor.kube.catalog.conditions import (
    Combination,
    Condition,
    Settings,
    all_of,
    any_of,
    read_conditions,
)
from tfk8s_doctor.kube.catalog.tables import Table
from tfk8s_doctor.kube.catalog.versions import EARLIEST, Version, parse_version
from tfk8s_doctor.kube.crds import CrdSource, CustomKind, Installation
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

Fact = TypeVar("Fact")

PLACES = {
    "crds": "from the chart's crds folder",
    "templates": "from the chart's templates",
    "hook": "through a hook of the chart",
    "operator": "through its operator, once that runs",
}
SOURCE_KEYS = ("repository", "path", "commit")

_SCOPES = {"namespaced": True, "cluster_scoped": False, "kinds": None}
_KEYS = (
    *("group", "groups", *_SCOPES, "structured", "place", "since", "before", "when", "certain"),
    "kept",
)
_HELM_PLACES: dict[str, CrdSource] = {"crds": "crds", "templates": "templates"}


@fast_dataclass
class KindSet:
    kinds: tuple[CustomKind, ...]
    place: str
    since: Version
    before: Version | None
    when: Condition
    certain: bool  # False if it also depends on something that `when` cannot express
    kept: Condition | None = None  # whether Helm leaves them behind, if that has been read

    def in_version(self, version: Version) -> bool:
        return self.since <= version and (self.before is None or version < self.before)

    def installations(self, settings: Settings, how: str | None = None) -> list[Installation]:
        truth = self.when.holds(settings)
        if truth is False:
            return []
        how = (how or PLACES[self.place]) + depending_on(self.when.unread(settings))
        certain = self.certain and truth is True
        delayed, place = self.place == "operator", _HELM_PLACES.get(self.place, "elsewhere")
        kept = self.kept.holds(settings) if self.kept else None
        return [
            Installation(kind, how, certain, delayed, place=place, kept=kept) for kind in self.kinds
        ]


def depending_on(names: Iterable[str]) -> str:
    listed = " and ".join(dict.fromkeys(names))
    return f", depending on {listed}" if listed else ""


def read_kind_sets(entry: Table) -> tuple[KindSet, ...]:
    return tuple(_read(table) for table in entry.tables("crds", _KEYS))


def read_version(table: Table, key: str) -> Version | None:
    text = table.optional(key, str)
    version = None if text is None else parse_version(text)
    if text is not None and version is None:
        raise table.error(f'"{key}" must be a version such as "1.15.0"')
    return version


def _read(table: Table) -> KindSet:
    structured = table.optional("structured", bool)
    named = [(kind, scope) for key, scope in _SCOPES.items() for kind in table.texts(key)]
    kinds: list[CustomKind] = []
    for group in table.texts("groups") or [table.text("group")]:
        if "/" in group or "." not in group:
            raise table.error(f'"{group}" is not an API group such as "cert-manager.io"')
        found = [CustomKind(group, kind, scope, structured=structured) for kind, scope in named]
        kinds += found or [CustomKind(group, None, structured=structured)]
    return KindSet(
        tuple(kinds),
        table.choice("place", PLACES, "templates"),
        read_version(table, "since") or EARLIEST,
        read_version(table, "before"),
        read_conditions(table),
        table.optional("certain", bool) is not False,
        _read_kept(table),
    )


def _read_kept(table: Table) -> Condition | None:
    """True, false, or a list of conditions."""
    given = table.data.get("kept")
    if isinstance(given, bool):
        return Combination(all_of if given else any_of, ())
    return None if given is None else read_conditions(table, "kept")


def by_kind(installations: Iterable[Installation]) -> list[list[Installation]]:
    grouped: dict[tuple[str, str | None], list[Installation]] = {}
    for installation in installations:
        kind = installation.custom_kind
        grouped.setdefault((kind.group, kind.kind), []).append(installation)
    return list(grouped.values())


def surest(installations: Iterable[Installation]) -> list[Installation]:
    """One installation for each kind: a certain one if there is one, and then a prompt one."""
    return [
        min(ways, key=lambda way: (not way.certain, way.delayed)) for ways in by_kind(installations)
    ]


def agreed(kinds: Sequence[CustomKind]) -> CustomKind:
    """What several descriptions of one kind have in common."""
    return replace(
        kinds[0],
        namespaced=_only({kind.namespaced for kind in kinds}),
        structured=_only({kind.structured for kind in kinds}),
        versions=None,
        unserved=(),
    )


def _only(facts: set[Fact]) -> Fact | None:
    return facts.pop() if len(facts) == 1 else None
