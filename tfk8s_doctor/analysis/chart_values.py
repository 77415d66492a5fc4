"""Checks each release's values against what its chart's templates read."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.inventory.releases.values import set_values

if TYPE_CHECKING:
    from tfk8s_doctor.kube.charts.misspelt_values import Misspelt


@per_inventory
def misspelt_values(inventory: Inventory) -> list[tuple[KubeObject, Misspelt]]:
    releases = (obj for obj in inventory.declared if obj.applier.is_release)
    return [(obj, one) for obj in releases if obj.resource.pending for one in _of(inventory, obj)]


def _of(inventory: Inventory, obj: KubeObject) -> Iterator[Misspelt]:
    argument = obj.resource.eventual_argument
    if isinstance(chart := inventory.releases.renderings.chart(argument), str):
        return
    from tfk8s_doctor.kube.charts.chart import chart_source
    from tfk8s_doctor.kube.charts.misspelt_values import ChartValues
    from tfk8s_doctor.kube.charts.source import UnreadableError
    from tfk8s_doctor.kube.charts.values import NO_VALUES, release_values

    values = release_values(argument("values"), list(set_values(argument)))
    with suppress(UnreadableError, RecursionError):
        if values != NO_VALUES and (source := chart_source(*chart)):
            known = chart.files.reader.decoded(("reads", source), partial(ChartValues, source))
            yield from known.misspelt(values)
