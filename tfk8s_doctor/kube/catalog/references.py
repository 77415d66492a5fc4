"""What well-known custom resources name, and the objects that their controllers make."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import Literal

from tfk8s_doctor.kube.catalog.conditions import Condition, read_conditions, unless_null, value_at
from tfk8s_doctor.kube.catalog.tables import DATA, Table, load_toml
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.waits.fields import each, text
from tfk8s_doctor.kube.waits.references import Reference
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Value
from tfk8s_doctor.model.fast_tuple import NamedTuple

_KEYS = ("from", "to", "at", "name", "when", "cluster_scoped", "maybe")


class _Entry(NamedTuple):
    group: str
    kind: str
    at: tuple[str, ...]
    names: tuple[str, ...]
    when: Condition
    cluster_scoped: bool
    maybe: bool


def named_in(
    role: Literal["reference", "maker"], gvk: GroupVersionKind, body: Value
) -> Iterator[Reference]:
    """Each is `required` if the object surely needs it, or surely makes it."""
    for entry in _entries()[role].get(f"{gvk.group}/{gvk.kind}", ()):
        version = gvk.version if entry.group == gvk.group else "v1"
        for table in each(body, *entry.at):
            given = (dig(table, *path.split(".")) for path in entry.names)
            for name in [one for one in given if text(one) != ""][:1]:
                yield Reference(
                    GroupVersionKind(entry.group, version, entry.kind),
                    name,
                    namespaced=not entry.cluster_scoped,
                    required=not entry.maybe and bool(entry.when.holds(partial(_setting, table))),
                    namespace=dig(table, "namespace"),
                )


def _setting(table: Value, path: tuple[str, ...]) -> Value | None:
    return unless_null(value_at(table, path))


@cache
def _entries() -> Mapping[str, Mapping[str, list[_Entry]]]:
    data = load_toml((DATA / "references.toml").read_text())
    entries: dict[str, dict[str, list[_Entry]]] = {role: defaultdict(list) for role in data}
    for role in data:
        for table in Table(data, "references", data).tables(role, _KEYS):
            group, _, kind = table.text("to").partition("/")
            at = table.optional("at", str)
            entry = _Entry(
                group,
                kind,
                tuple(at.split(".")) if at else (),
                table.texts("name") or ("name",),
                read_conditions(table),
                bool(table.optional("cluster_scoped", bool)),
                bool(table.optional("maybe", bool)),
            )
            for source in table.texts("from"):
                entries[role][source].append(entry)
    return entries
