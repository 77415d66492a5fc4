"""The files that `scripts/refresh_catalog.py` generates from upstream releases."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tfk8s_doctor.kube.catalog.kinds import SOURCE_KEYS, read_version
from tfk8s_doctor.kube.catalog.tables import EntryFolder, Table
from tfk8s_doctor.kube.catalog.versions import EARLIEST, Version
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.versions import allows_from


class ApiVersions(NamedTuple):
    since: Version
    served: tuple[str, ...]  # empty where the CRD was not found, or could not be read
    unserved: tuple[str, ...]


@fast_dataclass
class Served:
    """The API versions of one chart's CRDs."""

    repository: str
    newest: Version  # the last release that was read
    changes: Mapping[tuple[str, str | None], list[ApiVersions]]  # oldest first

    def at(self, version: Version, group: str, kind: str | None) -> ApiVersions | None:
        """None for a release that is newer than those read, which may serve anything."""
        rows = self.changes.get((group, kind), []) if version <= self.newest else []
        row = next((row for row in reversed(rows) if row.since <= version), None)
        return row if row and row.served else None


@fast_dataclass
class Defaults:
    """The versions of the charts that a module installs, by the input that could set them."""

    address: str
    changes: tuple[tuple[Version, str, str], ...]  # oldest first

    def under(self, constraint: str) -> dict[str, str]:
        """In the newest release of the module that the constraint allows."""
        return {
            name: chart for since, name, chart in self.changes if allows_from(constraint, since)
        }


def _read_served(data: object, where: str) -> Served:
    table = Table(data, where, ("sources", "newest", "changes"))
    changes: dict[tuple[str, str | None], list[ApiVersions]] = {}
    for row in table.tables("changes", ("since", "group", "kinds", "versions", "unserved")):
        versions = ApiVersions(_version(row, "since"), row.texts("versions"), row.texts("unserved"))
        for kind in row.texts("kinds"):
            changes.setdefault((row.text("group"), kind), []).append(versions)
    repository = table.tables("sources", SOURCE_KEYS)[0].text("repository")
    return Served(repository, _version(table, "newest"), changes)


def _read_defaults(data: object, where: str) -> Defaults:
    table = Table(data, where, ("sources", "address", "changes"))
    rows = table.tables("changes", ("since", "inputs", "version"))
    changes = ((_version(row, "since"), row.text("inputs"), row.text("version")) for row in rows)
    return Defaults(table.text("address"), tuple(changes))


def _read_groups(data: object, where: str) -> frozenset[str]:
    return frozenset(Table(data, where, ("sources", "groups")).texts("groups"))


def _version(table: Table, key: str) -> Version:
    return read_version(table, key) or EARLIEST


SERVED = EntryFolder("served", "served", _read_served)
DEFAULTS = EntryFolder("defaults", "defaults", _read_defaults)
SCHEMAS = EntryFolder("schemas", "schemas", _read_groups)
