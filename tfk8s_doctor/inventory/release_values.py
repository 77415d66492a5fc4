"""The `set` entries of a release, in the order in which the provider applies them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfk8s_doctor.lang.choices import candidates_of
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Map, Null, Opaque, Seq, marked, opaque_from
from tfk8s_doctor.plan.instance import Arguments

if TYPE_CHECKING:
    from tfk8s_doctor.kube.charts import SetValue

SET_ARGUMENTS = ("set", "set_list", "set_sensitive", "set_wo")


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
