"""The webhooks and Services of well-known charts, and the hooks that their pods wait for."""

from __future__ import annotations

from tfk8s_doctor.kube.catalog.charts import ChartReference
from tfk8s_doctor.kube.catalog.conditions import Condition, Settings, Truth, all_of, read_conditions
from tfk8s_doctor.kube.catalog.kinds import SOURCE_KEYS, read_version
from tfk8s_doctor.kube.catalog.tables import EntryFolder, Table
from tfk8s_doctor.kube.catalog.versions import EARLIEST, Version
from tfk8s_doctor.lang.values import Value, from_python
from tfk8s_doctor.model.fast_tuple import NamedTuple

_SCOPE = ("since", "before", "when")
_SWITCHES = ("awaits_itself", "has_service")


class Scope(NamedTuple):
    """The versions and the values for which a fact holds."""

    since: Version
    before: Version | None
    when: Condition

    def holds(self, version: Version | None, values: Settings) -> Truth:
        in_version: Truth = (self.since == EARLIEST and self.before is None) or None
        if version:
            in_version = self.since <= version and (self.before is None or version < self.before)
        return all_of([in_version, self.when.holds(values)])


class KnownWebhook(NamedTuple):
    scope: Scope
    webhook: Value  # as a webhook configuration would hold it


class LateHook(NamedTuple):
    """A post-install hook without which the chart's pods are never ready."""

    scope: Scope
    does: str  # completes "a post-install hook that ..."
    instead: str  # a way out other than not to wait, if there is one
    surely: Condition


class ChartWaits(NamedTuple):
    locations: tuple[str, ...]  # empty where the name alone tells the chart
    webhooks: tuple[KnownWebhook, ...]
    hooks: tuple[LateHook, ...]
    awaits_itself: Condition | None  # when it waits for its webhooks even with wait = false
    has_service: Condition | None


def waits_of_chart(chart: ChartReference) -> ChartWaits | None:
    entries = WAITS.named(chart.name)
    return next((e for e in entries if not e.locations or chart.location in e.locations), None)


def _scope(table: Table) -> Scope:
    since = read_version(table, "since") or EARLIEST
    return Scope(since, read_version(table, "before"), read_conditions(table))


def _webhook(table: Table) -> KnownWebhook:
    rule = {
        "operations": ["CREATE"],
        "apiGroups": ["" if group == "core" else group for group in table.texts("groups")],
        "apiVersions": ["*"],
        "resources": list(table.texts("resources")),
    }
    return KnownWebhook(_scope(table), from_python({"name": table.text("name"), "rules": [rule]}))


def _hook(table: Table) -> LateHook:
    instead = table.optional("instead", str) or ""
    return LateHook(_scope(table), table.text("does"), instead, read_conditions(table, "surely"))


def _read(data: object, where: str) -> ChartWaits:
    table = Table(data, where, ("repositories", "sources", "webhooks", "hooks", *_SWITCHES))
    table.tables("sources", SOURCE_KEYS)
    return ChartWaits(
        tuple(address.partition("://")[2] for address in table.texts("repositories")),
        tuple(map(_webhook, table.tables("webhooks", ("name", "groups", "resources", *_SCOPE)))),
        tuple(map(_hook, table.tables("hooks", ("does", "instead", "surely", *_SCOPE)))),
        *(read_conditions(table, key) if key in table.data else None for key in _SWITCHES),
    )


WAITS = EntryFolder("waits", "chart", _read)
