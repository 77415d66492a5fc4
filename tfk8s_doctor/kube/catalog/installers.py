"""What a resource, a module or a custom resource installs: kinds, bundles of them, and charts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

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
from tfk8s_doctor.kube.catalog.tables import EntryFolder, Table
from tfk8s_doctor.kube.crds import Installation
from tfk8s_doctor.lang.values import FALSE, NULL, TRUE, Null, Seq, String, Value, from_python
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

INSTALLER_KEYS = ("how", "when", "sources", "crds", "bundle", "charts")
_CHART_KEYS = ("name", "repository", "version", "values", "inputs", "when", "delayed", "certain")


def _read_bundle(data: object, where: str) -> tuple[KindSet, ...]:
    table = Table(data, where, ("sources", "crds"))
    table.tables("sources", SOURCE_KEYS)
    return read_kind_sets(table)


# Kinds that a cluster and the modules that wrap it have in common.
BUNDLES = EntryFolder("bundles", "bundle", _read_bundle)


@fast_dataclass
class IncludedChart:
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

        def given(key: str) -> Value:
            found = None if self.inputs is None else unless_null(settings((*self.inputs, key)))
            return NULL if found is None else found

        chart, version, skip_crds = given("chart"), given("chart_version"), given("skip_crds")
        if (name := _text(chart, self.name)) is None:
            return []
        values = NULL if self.inputs is None else _release_values(given)
        found = charts.installations(
            name,
            _text(given("repository"), self.repository),
            _text(version, self.version),
            lambda path: value_at(values, path) or value_at(self.values, path),
            skip_crds == TRUE,
            version_opaque=not isinstance(version, (Null, String)),
        )
        readable = skip_crds in (NULL, TRUE, FALSE) and isinstance(chart, (Null, String))
        certain = self.certain and truth is True and readable
        how += depending_on(self.when.unread(settings))
        return [
            Installation(
                item.custom_kind, how, item.certain and certain, item.delayed or self.delayed
            )
            for item in found or []
        ]


def _text(value: Value, default: str | None) -> str | None:
    return value.text if isinstance(value, String) else default


def _release_values(given: Callable[[str], Value]) -> Value:
    from tfk8s_doctor.kube.charts import SetValue, release_values

    sets = []
    for listed in (given("set"), given("set_sensitive")):
        # A list that we cannot see stands for one entry whose name we cannot see.
        for item in listed.items if isinstance(listed, Seq) else (listed,):
            if not isinstance(item, Null):
                parts = (value_at(item, (key,)) or NULL for key in ("name", "value", "type"))
                sets.append(SetValue(*parts))
    return release_values(given("values"), sets)


@fast_dataclass
class InstallerEntry:
    how: str
    when: Condition
    kind_sets: tuple[KindSet, ...]
    bundle: str | None
    charts: tuple[IncludedChart, ...]

    def installations(self, settings: Settings, charts: Charts) -> list[Installation]:
        truth = self.when.holds(settings)
        if truth is False:
            return []
        found = []
        for kind_sets in (self.kind_sets, *BUNDLES.named(self.bundle or "")):
            for kind_set in kind_sets:
                found += kind_set.installations(settings, self.how)
        for chart in self.charts:
            found += chart.installations(settings, self.how, charts)
        if truth is None:
            doubt = depending_on(self.when.unread(settings))
            found = [
                replace(item, certain=False, how=item.how + doubt) if item.certain else item
                for item in found
            ]
        return surest(found)


def read_installer(table: Table) -> InstallerEntry:
    table.tables("sources", SOURCE_KEYS)
    return InstallerEntry(
        table.text("how"),
        read_conditions(table),
        read_kind_sets(table),
        table.choice("bundle", BUNDLES.names, "") if "bundle" in table.data else None,
        tuple(_read_chart(item) for item in table.tables("charts", _CHART_KEYS)),
    )


def _read_chart(table: Table) -> IncludedChart:
    inputs = table.optional("inputs", str)
    values = table.data.get("values", {})
    if not isinstance(values, Mapping):
        raise table.error('"values" must be a table')
    return IncludedChart(
        table.optional("name", str),
        table.optional("repository", str),
        table.optional("version", str),
        from_python(values),
        None if inputs is None else tuple(filter(None, inputs.split("."))),
        read_conditions(table),
        bool(table.optional("delayed", bool)),
        table.optional("certain", bool) is not False,
    )
