"""Which attributes of cloud resources are unknown until apply, in place of provider schemas."""

from __future__ import annotations

from collections.abc import Mapping

from tfk8s_doctor.kube.catalog.kinds import SOURCE_KEYS
from tfk8s_doctor.kube.catalog.tables import EntryFolder, Table
from tfk8s_doctor.lang.types import BOOL, DYNAMIC, NUMBER, STRING, Type, list_of, map_of, set_of
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

_TYPES: Mapping[str, Type] = {
    "strings": STRING,
    "numbers": NUMBER,
    "bools": BOOL,
    "string_lists": list_of(STRING),
    "string_sets": set_of(STRING),
    "string_maps": map_of(STRING),
    "others": DYNAMIC,
}
ATTRIBUTE_KEYS = (*_TYPES, "sensitive", "planned")


@fast_dataclass
class Attributes:
    computed: Mapping[str, Type]
    sensitive: tuple[str, ...]
    planned: tuple[str, ...]  # not set in the block, and yet known while planning


@fast_dataclass
class ResourceEntry:
    type: str
    cluster: bool
    attributes: Attributes


def read_attributes(table: Table) -> Attributes:
    computed = {name: type for key, type in _TYPES.items() for name in table.texts(key)}
    return Attributes(computed, table.texts("sensitive"), table.texts("planned"))


def _read(data: object, where: str) -> ResourceEntry:
    table = Table(data, where, ("type", "cluster", "sources", *ATTRIBUTE_KEYS))
    table.tables("sources", SOURCE_KEYS)
    cluster = bool(table.optional("cluster", bool))
    return ResourceEntry(table.text("type"), cluster, read_attributes(table))


SHIPPED = EntryFolder("attributes", "resource", _read)


def find_resource(resource_type: str) -> ResourceEntry | None:
    entries = SHIPPED.named(resource_type.partition("_")[0])
    return next((entry for entry in entries if entry.type == resource_type), None)


def computed_type(resource_type: str, attribute: str) -> Type | None:
    if entry := find_resource(resource_type):
        if attribute in entry.attributes.planned:
            return None
        if attribute in entry.attributes.computed:
            return entry.attributes.computed[attribute]
    return STRING if attribute in ("id", "arn") else None
