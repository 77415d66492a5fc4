"""Remote charts: which entry a release names, and what it installs at a version."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from tfk8s_doctor.kube.catalog.conditions import Condition, Settings, read_conditions
from tfk8s_doctor.kube.catalog.kinds import (
    SOURCE_KEYS,
    KindSet,
    agreed,
    by_kind,
    depending_on,
    read_kind_sets,
    read_version,
    surest,
)
from tfk8s_doctor.kube.catalog.tables import EntryFolder, Table
from tfk8s_doctor.kube.catalog.versions import EARLIEST, LATEST, Version, newest_allowed
from tfk8s_doctor.kube.crds import Installation
from tfk8s_doctor.kube.schemas.table import shipped_group
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple

_KEYS = ("name", "aliases", "repositories", "publisher", "oldest", "sources", "crds", "serves_all")
# They publish charts of their own under upstream's names, so they are not mirrors.
_REPACKAGERS = ("bitnami", "truecharts", "k8s-at-home")


@fast_dataclass
class ChartEntry:
    name: str
    aliases: tuple[str, ...]
    locations: tuple[str, ...]
    publisher: str | None  # for a common name: a word that a mirror's address must hold
    oldest: Version  # the oldest version that was read
    kind_sets: tuple[KindSet, ...]
    serves_all: Condition | None = None  # whether it also serves the versions that are off

    def installations(
        self, version: Version | None, values: Settings, skip_crds: bool
    ) -> list[Installation]:
        """With no version, what any version installs; it is certain only if they all do."""
        if version is None:
            return self._in_any_version(values, skip_crds)
        found = surest(
            installation
            for kind_set in self.kind_sets
            if kind_set.in_version(version) and not (skip_crds and kind_set.place == "crds")
            for installation in kind_set.installations(values)
        )
        if version < self.oldest:
            return [_by_version(item) for item in found]
        return [self._with_schemas(item, version, values) for item in found]

    def _with_schemas(
        self, installation: Installation, version: Version, values: Settings
    ) -> Installation:
        kind = installation.custom_kind
        if version == LATEST or kind.kind is None or not self.is_in_table:
            return installation
        if (crd := shipped_group(kind.group).at(self.name, version, kind.kind)) is None:
            return installation
        versions, unserved = dict(crd.versions or {}), crd.unserved
        if self.serves_all and self.serves_all.holds(values) is not False:
            versions, unserved = versions | dict.fromkeys(unserved), ()
        kind = replace(kind, versions=versions, unserved=unserved)
        return replace(installation, custom_kind=kind)

    @property
    def is_in_table(self) -> bool:
        """The table has upstream's own chart, which is the first in its file."""
        return any(entry is self for entry in SHIPPED.named(self.name)[:1])

    def _in_any_version(self, values: Settings, skip_crds: bool) -> list[Installation]:
        changes = {edge for item in self.kind_sets for edge in (item.since, item.before) if edge}
        versions = sorted({max(edge, self.oldest) for edge in changes} | {self.oldest, LATEST})
        found = []
        for ways in by_kind(
            installation
            for version in versions
            for installation in self.installations(version, values, skip_crds)
        ):
            newest = replace(ways[-1], custom_kind=agreed([way.custom_kind for way in ways]))
            always = len(ways) == len(versions) and all(way.certain for way in ways)
            found.append(newest if always else _by_version(newest))
        return found

    def mirrored_at(self, location: str) -> bool:
        if self.publisher:
            return self.publisher in location
        return not any(word in location for word in _REPACKAGERS)


def _by_version(installation: Installation) -> Installation:
    if not installation.certain:
        return installation
    how = installation.how + depending_on(["the chart's version"])
    return replace(installation, certain=False, how=how)


def read_chart(data: object, where: str) -> ChartEntry:
    table = Table(data, where, _KEYS)
    table.tables("sources", SOURCE_KEYS)
    publisher = table.optional("publisher", str)
    return ChartEntry(
        table.text("name"),
        table.texts("aliases"),
        tuple(_location(repository) for repository in table.texts("repositories")),
        publisher.lower() if publisher else None,
        read_version(table, "oldest") or EARLIEST,
        read_kind_sets(table),
        read_conditions(table, "serves_all") if "serves_all" in table.data else None,
    )


SHIPPED = EntryFolder("charts", "chart", read_chart)


class ChartReference(NamedTuple):
    name: str
    location: str  # the repository's address or local alias; empty if we have neither
    version: str | None  # where the address itself names one

    @classmethod
    def parse(cls, chart: str, repository: str | None) -> ChartReference | None:
        """None for a path on disk."""
        address = chart if "://" in chart or not repository else f"{repository.rstrip('/')}/{chart}"
        if address.startswith((".", "/", "~", "file:")):
            return None
        folder, _, name = address.partition("?")[0].rstrip("/").rpartition("/")
        name, _, tag = name.partition("@")[0].partition(":")
        if name.endswith(".tgz"):
            name = name.removesuffix(".tgz")
            if start := re.search(r"-(?=v?\d+\.\d+\.\d)", name):
                name, tag = name[: start.start()], name[start.end() :]
        return cls(name, _location(folder), tag or None)


def _location(repository: str) -> str:
    return repository.lower().rpartition("://")[2].strip("/")


class Charts:
    """The shipped charts behind a user's own."""

    def __init__(self, own: Sequence[ChartEntry]) -> None:
        self._own = own

    def installations(
        self,
        chart: str,
        repository: str | None,
        version: str | None,
        values: Settings,
        skip_crds: bool = False,
        version_opaque: bool = False,
    ) -> list[Installation] | None:
        reference = ChartReference.parse(chart, repository)
        if reference is None or (entry := self._find(reference)) is None:
            return None
        if version_opaque and not reference.version:
            return entry.installations(None, values, skip_crds)
        constraint = reference.version or version or ""
        return entry.installations(newest_allowed(constraint), values, skip_crds)

    def with_group(self, group: str) -> list[ChartEntry]:
        """At least every entry that has this group."""
        return [*self._own, *SHIPPED.mentioning(f'"{group}"')]

    def _find(self, reference: ChartReference) -> ChartEntry | None:
        name, location = reference.name, reference.location
        own = [entry for entry in self._own if name in (entry.name, *entry.aliases)]
        shipped = SHIPPED.named(name) or [
            entry for entry in SHIPPED.mentioning(f'"{name}"') if name in entry.aliases
        ]
        entries = own + shipped
        for entry in entries:
            if location in entry.locations or not (entry.locations or entry.publisher):
                return entry
        mirrored = [entry for entry in entries if entry.mirrored_at(location)]
        return min(
            mirrored, key=lambda entry: (entry not in own, not entry.publisher), default=None
        )
