"""What the catalog says of the waits in a release's remote chart."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from tfk8s_doctor.inventory.releases.values import effective_arguments, set_values
from tfk8s_doctor.kube.waits.fields import text
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.instance import Instance

if TYPE_CHECKING:
    from tfk8s_doctor.kube.catalog.conditions import Settings
    from tfk8s_doctor.kube.catalog.versions import Version
    from tfk8s_doctor.kube.catalog.waits import ChartWaits


class KnownChart(NamedTuple):
    waits: ChartWaits
    version: Version | None
    values: Settings


def known_chart(release: Instance) -> KnownChart | None:
    from tfk8s_doctor.kube.catalog.charts import ChartReference
    from tfk8s_doctor.kube.catalog.conditions import value_at
    from tfk8s_doctor.kube.catalog.versions import newest_allowed
    from tfk8s_doctor.kube.catalog.waits import waits_of_chart
    from tfk8s_doctor.kube.charts import release_values

    chart, repository = text(release.argument("chart")), text(release.argument("repository"))
    # With no repository, the name is most likely a folder's.
    is_remote = chart and (repository != "" or "://" in chart)
    reference = ChartReference.parse(chart, repository) if chart and is_remote else None
    if reference is None or (waits := waits_of_chart(reference)) is None:
        return None
    argument = effective_arguments(release)
    values = release_values(argument("values"), list(set_values(argument)))
    constraint = reference.version or text(argument("version"))
    version = None if constraint is None else newest_allowed(constraint)
    return KnownChart(waits, version, partial(value_at, values))
