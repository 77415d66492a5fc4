"""The values that Helm gets: `set` entries in the provider's order, and those that it keeps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from tfk8s_doctor.lang.choices import candidates_of
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Map, Null, Opaque, Seq, Value, marked, opaque_from
from tfk8s_doctor.plan.changes import recorded_arguments
from tfk8s_doctor.plan.instance import Arguments, Instance, switch
from tfk8s_doctor.plan.resources import ResourceInstance

if TYPE_CHECKING:
    from tfk8s_doctor.kube.charts import SetValue

SET_ARGUMENTS = ("set", "set_list", "set_sensitive", "set_wo")


class _WithKeptValues(NamedTuple):
    written: Arguments
    recorded: Arguments

    def __call__(self, name: str, /, *path: str) -> Value:
        is_kept = name == "values" or name in SET_ARGUMENTS
        return (self.recorded if is_kept else self.written)(name, *path)


def effective_arguments(resource: Instance) -> Arguments:
    """Those of the apply. An upgrade with no values at all keeps the last revision's."""
    written = resource.eventual_argument
    if resource.type != "helm_release" or not isinstance(resource, ResourceInstance):
        return written
    if resource.recorded is None or resource.action == "replace":
        return written
    if switch(written("reset_values")) or _has_values(written):
        return written
    recorded = recorded_arguments(resource.recorded)
    return _WithKeptValues(written, recorded) if _has_values(recorded) else written


def _has_values(argument: Arguments) -> bool:
    from tfk8s_doctor.kube.charts import release_values

    values = release_values(argument("values"), list(set_values(argument)))
    return not isinstance(values, Map) or bool(values.entries)


def set_values(argument: Arguments) -> Iterator[SetValue]:
    for name in SET_ARGUMENTS:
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
