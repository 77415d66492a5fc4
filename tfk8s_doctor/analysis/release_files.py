"""Looks up the local files that a Helm release names."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tfk8s_doctor.hcl.walk import references
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.releases.location import ChartLocation, locate_chart
from tfk8s_doctor.inventory.releases.renderings import NOT_IN_REPOSITORY
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.values import Seq, String
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.instance import Instance

if TYPE_CHECKING:
    from tfk8s_doctor.kube.charts.broken_files import BrokenFile


class ReleaseFiles(NamedTuple):
    location: ChartLocation | None = None
    chart: Literal["elsewhere", "absent", "no-chart", "there", "not-in-repository"] = "elsewhere"
    may_be_submodule: bool = False  # its path ends in an empty folder, as one not checked out does
    version: str | None = None
    is_library: bool = False
    missing_subcharts: tuple[str, ...] = ()
    broken: BrokenFile | None = None
    values_files: frozenset[str] = frozenset()  # the items of `values` that are a file's name


@per_inventory
def release_files(inventory: Inventory) -> dict[Instance, ReleaseFiles]:
    """Those of the base revision's releases too."""
    declared = (*inventory.declared, *(inventory.previous.declared if inventory.previous else ()))
    found = {obj.resource: _read(obj.resource) for obj in declared if obj.applier.is_release}
    for resource in (obj.resource for obj in inventory.declared if obj.applier.is_release):
        if inventory.releases.renderings.chart(resource.argument) == NOT_IN_REPOSITORY:
            found[resource] = found[resource]._replace(chart="not-in-repository")
    return found


def _read(resource: Instance) -> ReleaseFiles:
    files, values = resource.plan.root.files, resource.eventual_argument("values")
    items = values.items if isinstance(values, Seq) else ()
    lines = (item.text for item in items if isinstance(item, String) and "\n" not in item.text)
    location = locate_chart(resource.argument, files)
    found = ReleaseFiles(location, values_files=frozenset(filter(files.exists, lines)))
    if location is None or location.path is None:
        return found
    found = found._replace(may_be_submodule=_ends_empty(location.path, files))
    if not location.is_there:
        return found._replace(chart="absent") if _is_path(resource, location) else found
    if files.is_folder(location.path) and not files.exists(location.path / "Chart.yaml"):
        is_ours = files.locate(location.path / "Chart.yaml") is not None
        return found._replace(chart="no-chart") if is_ours else found
    return _with_chart(found, location.path, files)


def _is_path(resource: Instance, location: ChartLocation) -> bool:
    """Helm takes "a/b" for the chart b of a repository that the user has added as a."""
    if location.must_be_local or location.repository:
        return location.must_be_local
    written = filter(None, map(resource.block.body.expression, ("chart", "repository")))
    names = {reference.steps[0] for expression in written for reference in references(expression)}
    return "path" in names or location.name.count("/") > 1 or location.name.endswith(".tgz")


def _ends_empty(path: Path, files: Files) -> bool:
    nearest = next(filter(files.is_folder, (path, *path.parents)), None)
    return nearest is not None and not files.glob(nearest, "*") and not files.glob(nearest, "*/*")


def _with_chart(found: ReleaseFiles, path: Path, files: Files) -> ReleaseFiles:
    from tfk8s_doctor.kube.charts.broken_files import broken_file
    from tfk8s_doctor.kube.charts.chart import chart_source
    from tfk8s_doctor.kube.charts.source import UnreadableError

    try:
        if (source := chart_source(path, files)) is None:
            return found
        found = found._replace(broken=broken_file(source))
        version = source.metadata.get("version")
        return found._replace(
            chart="there",
            version=version if isinstance(version, str) else None,
            is_library=source.metadata.get("type") == "library",
            missing_subcharts=source.missing_subcharts,
        )
    except (UnreadableError, RecursionError):
        return found
