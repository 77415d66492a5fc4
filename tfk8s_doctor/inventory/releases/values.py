"""The values that Helm gets: `set` entries in the provider's order, and those that it keeps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfk8s_doctor.lang.choices import candidates_of
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import (
    NULL,
    Map,
    Null,
    Number,
    Opaque,
    Seq,
    Value,
    marked,
    opaque_from,
)
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.changes import recorded_arguments
from tfk8s_doctor.plan.differences import is_empty
from tfk8s_doctor.plan.instance import Arguments, Instance, switch
from tfk8s_doctor.plan.resources import ResourceInstance

if TYPE_CHECKING:
    from tfk8s_doctor.kube.charts import SetValue

SET_ARGUMENTS = ("set", "set_list", "set_sensitive", "set_wo")


class _WithKeptValues(NamedTuple):
    written: Arguments
    recorded: Arguments

    def __call__(self, name: str, /, *path: str) -> Value:
        is_kept = name in ("values", "set_wo_revision") or name in SET_ARGUMENTS
        return (self.recorded if is_kept else self.written)(name, *path)


class _WithoutWriteOnly(NamedTuple):
    written: Arguments

    def __call__(self, name: str, /, *path: str) -> Value:
        return NULL if name == "set_wo" else self.written(name, *path)


def loses_write_only(resource: Instance) -> bool:
    """An upgrade passes `set_wo` only with a higher revision, and its values replace the old."""
    if not isinstance(resource, ResourceInstance) or is_empty(resource.argument("set_wo")):
        return False
    if resource.action != "update" or switch(resource.argument("reuse_values")) is not False:
        return False
    before, now = resource.change.before, resource.argument("set_wo_revision")
    was = before and before("set_wo_revision")
    is_stale = isinstance(was, Number) and isinstance(now, Number) and now.number <= was.number
    return is_stale and _has_values(_WithoutWriteOnly(resource.eventual_argument), surely=True)


def effective_arguments(resource: Instance) -> Arguments:
    """Those of the apply. An upgrade with no values at all keeps the last revision's."""
    written = resource.eventual_argument
    if resource.type != "helm_release" or not isinstance(resource, ResourceInstance):
        return written
    if resource.recorded is None or resource.action == "replace":
        return written
    if loses_write_only(resource):
        return _WithoutWriteOnly(written)
    if switch(written("reset_values")) or _has_values(written):
        return written
    recorded = recorded_arguments(resource.recorded)
    return _WithKeptValues(written, recorded) if _has_values(recorded) else written


def _has_values(argument: Arguments, *, surely: bool = False) -> bool:
    from tfk8s_doctor.kube.charts import release_values

    values = release_values(argument("values"), list(set_values(argument)))
    return bool(values.entries) if isinstance(values, Map) else not surely


def set_values(argument: Arguments) -> Iterator[SetValue]:
    for name in SET_ARGUMENTS:
        if name != "set_wo" or not isinstance(argument("set_wo_revision"), Null):
            yield from entries_of(argument, name)


def entries_of(argument: Arguments, name: str) -> Iterator[SetValue]:
    from tfk8s_doctor.kube.charts import SetValue

    given = argument(name)
    listed = candidates_of(given) if isinstance(given, Opaque) else given
    if isinstance(listed, (Seq, Map)):
        for item in listed.items if isinstance(listed, Seq) else (listed,):
            value = marked(dig(item, "value"), name in ("set_sensitive", "set_wo"))
            # An entry that may be switched off leaves its key undecided.
            value = value if listed is given else opaque_from("set", given, value)
            yield SetValue(dig(item, "name"), value, dig(item, "type"))
    elif not isinstance(given, Null):
        yield SetValue(opaque_from("name", given), opaque_from("value", given), NULL)
