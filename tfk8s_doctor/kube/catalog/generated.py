"""The files that `scripts/refresh_catalog.py` generates from upstream releases."""

from __future__ import annotations

from tfk8s_doctor.kube.catalog.kinds import read_version
from tfk8s_doctor.kube.catalog.tables import EntryFolder, Table
from tfk8s_doctor.kube.catalog.versions import EARLIEST, Version
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.versions import allows_from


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


def _read_defaults(data: object, where: str) -> Defaults:
    table = Table(data, where, ("sources", "address", "changes"))
    rows = table.tables("changes", ("since", "inputs", "version"))
    changes = ((_version(row, "since"), row.text("inputs"), row.text("version")) for row in rows)
    return Defaults(table.text("address"), tuple(changes))


def _version(table: Table, key: str) -> Version:
    return read_version(table, key) or EARLIEST


DEFAULTS = EntryFolder("defaults", "defaults", _read_defaults)
