"""What a resource, a module or a custom resource installs: kinds of its own, and charts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from tfk8s_doctor.kube.catalog.charts import Charts
from tfk8s_doctor.kube.catalog.conditions import (
    Condition,
    Path,
    Settings,
    read_conditions,
    unless_null,
    value_at,
)
from tfk8s_doctor.kube.catalog.kinds import (
    SOURCE_KEYS,
    KindSet,
    depending_on,
    read_kind_sets,
    surest,
)
from tfk8s_doctor.kube.catalog.release_values import release_values
from tfk8s_doctor.kube.catalog.tables import Table
from tfk8s_doctor.kube.crds import Installation
from tfk8s_doctor.lang.values import FALSE, TRUE, String, Value, from_python

INSTALLER_KEYS = ("how", "when", "sources", "crds", "charts")
_CHART_KEYS = ("name", "repository", "version", "values", "inputs", "when", "delayed", "certain")


@dataclass(frozen=True)
class BundledChart:
    """A chart that something installs, or whose CRDs are the same as those that it installs."""

    name: str | None
    repository: str | None
    version: str | None
    values: Value
    # Where a module takes a release's `chart`, `chart_version`, `values`, `set` and so on.
    inputs: Path | None
    when: Condition
    delayed: bool
    certain: bool

    def installations(self, settings: Settings, how: str, charts: Charts) -> list[Installation]:
        truth = self.when.holds(settings)
        if truth is False:
            return []

        def given(key: str) -> Value | None:
            return None if self.inputs is None else unless_null(settings((*self.inputs, key)))

        name = _text(given("chart"), self.name)
        if name is None:
            return []
        version, skip_crds = given("chart_version"), given("skip_crds")
        values = release_values(given, lambda path: value_at(self.values, path))
        found = charts.installations(
            name,
            _text(given("repository"), self.repository),
            _text(version, self.version),
            values,
            skip_crds == TRUE,
            version_opaque=not (version is None or isinstance(version, String)),
        )
        readable = skip_crds in (None, TRUE, FALSE) and isinstance(given("chart"), String | None)
        certain = self.certain and truth is True and readable
        how = how.replace("{chart}", name.rpartition("/")[2])
        return [
            Installation(
                item.custom_kind,
                how + depending_on(self.when.unread(settings)),
                item.certain and certain,
                item.delayed or self.delayed,
            )
            for item in found or []
        ]


def _text(value: Value | None, default: str | None) -> str | None:
    return value.text if isinstance(value, String) and not value.sensitive else default


@dataclass(frozen=True)
class Installer:
    how: str
    when: Condition
    kind_sets: tuple[KindSet, ...]
    charts: tuple[BundledChart, ...]

    def installations(self, settings: Settings, charts: Charts) -> list[Installation]:
        truth = self.when.holds(settings)
        if truth is False:
            return []
        found = [
            *(item for kinds in self.kind_sets for item in kinds.installations(settings, self.how)),
            *(
                item
                for chart in self.charts
                for item in chart.installations(settings, self.how, charts)
            ),
        ]
        if truth is None:
            doubt = depending_on(self.when.unread(settings))
            found = [
                replace(item, certain=False, how=item.how + doubt) if item.certain else item
                for item in found
            ]
        return surest(found)


def read_installer(table: Table) -> Installer:
    table.tables("sources", SOURCE_KEYS)
    charts = tuple(_read_chart(item) for item in table.tables("charts", _CHART_KEYS))
    return Installer(table.text("how"), read_conditions(table), read_kind_sets(table), charts)


def _read_chart(table: Table) -> BundledChart:
    inputs = table.optional("inputs", str)
    values = table.data.get("values", {})
    if not isinstance(values, Mapping):
        raise table.error('"values" must be a table')
    return BundledChart(
        table.optional("name", str),
        table.optional("repository", str),
        table.optional("version", str),
        from_python(values),
        None if inputs is None else tuple(filter(None, inputs.split("."))),
        read_conditions(table),
        bool(table.optional("delayed", bool)),
        table.optional("certain", bool) is not False,
    )
