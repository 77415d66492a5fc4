"""Where the provider looks for a release's chart."""

from __future__ import annotations

from pathlib import Path

from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.values import Null, String
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.instance import Arguments


class ChartLocation(NamedTuple):
    name: str  # as Helm is given it: "./charts/web", "redis", "bitnami/redis", "oci://host/redis"
    repository: str | None  # the address of its index
    path: Path | None  # where the name leads as a path, if that is in the checked tree
    is_there: bool  # Helm takes whatever is at that path, repository or not

    @property
    def must_be_local(self) -> bool:
        return self.name.startswith((".", "/"))


def locate_chart(argument: Arguments, files: Files) -> ChartLocation | None:
    """None where we cannot see the chart's name or its repository."""
    chart, given = argument("chart"), argument("repository")
    if not isinstance(chart, String) or not isinstance(given, (String, Null)):
        return None
    name, repository = chart.text.strip(), given.text if isinstance(given, String) else ""
    has_index = "://" in repository and not repository.startswith("oci://")
    if repository.startswith("oci://") or (repository and not has_index and "/" not in name):
        name = f"{repository.rstrip('/')}/{name}"
    path = files.locate(name) if name and "://" not in name and name[0] != "~" else None
    is_there = path is not None and (files.is_folder(path) or files.exists(path))
    return ChartLocation(name, repository if has_index else None, path, is_there)
