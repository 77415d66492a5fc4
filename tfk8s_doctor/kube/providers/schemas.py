"""What the providers around Kubernetes plan for each attribute of their resources.

scripts/generate_provider_schemas.py writes the data, and describes its format.
"""

from __future__ import annotations

import json
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

from tfk8s_doctor.lang.types import DYNAMIC, CollectionType, Primitive, Type, object_of
from tfk8s_doctor.lang.values import Map, Seq, Value, from_python
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

DATA = Path(__file__).parent / "data" / "providers"
# A provider goes by the prefix of its resource types, so "terraform" has terraform_data.
PROVIDERS = ("helm", "kubectl", "kubernetes", "local", "null", "random", "terraform", "time", "tls")

_Entry = dict[str, Any]


@fast_dataclass
class AttributeFacts:
    type: Type  # DYNAMIC too where versions differ, and for a block below the depth that we keep
    sensitive: bool
    # In the plan of a new resource. "computed" is unknown until apply. "unsure" covers a value
    # that the provider derives while it plans, such as a chart's version.
    when_unset: Literal["computed", "null", "default", "unsure"]
    default: Value | None
    block: bool  # a nested block: a list of objects, unless `type` says a set or one object
    forces_replacement: bool | None  # when its value changes
    stable_on_update: bool | None  # if unset, it keeps its state value in an update in place


def knows(resource_type: str) -> bool:
    return _entry(resource_type, ()) is not None


@lru_cache(maxsize=4096)
def attribute(resource_type: str, *path: str) -> AttributeFacts | None:
    """None proves nothing: the attribute may lie too deep, or belong to another version."""
    entry = _entry(resource_type, path) if path else None
    if entry is None:
        return None
    kind = _type(entry)
    return AttributeFacts(
        type=kind,
        sensitive=entry.get("sensitive", False),
        when_unset="default" if "default" in entry else entry.get("unset", "unsure"),
        default=_typed(from_python(entry["default"]), kind) if "default" in entry else None,
        block=entry.get("block", False),
        forces_replacement=entry.get("replaces"),
        stable_on_update=entry.get("stable"),
    )


def names(resource_type: str, *path: str) -> tuple[str, ...]:
    """The attributes and blocks there, sorted. Empty where we have none on record."""
    return tuple((_entry(resource_type, path) or {}).get("members", ()))


def _entry(resource_type: str, path: tuple[str, ...]) -> _Entry | None:
    provider = resource_type.partition("_")[0]
    if provider not in PROVIDERS:
        return None
    data = _load(provider)
    entry: _Entry | None = data["resources"].get(data["aliases"].get(resource_type, resource_type))
    for name in path:
        entry = (entry or {}).get("members", {}).get(name)
    return entry


@cache
def _load(provider: str) -> Any:
    return json.loads((DATA / f"{provider}.json").read_bytes())


def _type(entry: _Entry) -> Type:
    *collections, leaf = entry["type"].split()
    built: Type = DYNAMIC
    if leaf != "object":
        built = Primitive(leaf)
    elif "members" in entry:
        built = object_of({name: _type(member) for name, member in entry["members"].items()})
    for kind in reversed(collections):
        built = CollectionType(kind, built)
    return built


def _typed(value: Value, wanted: Type) -> Value:
    if isinstance(wanted, CollectionType):
        if isinstance(value, Seq) and wanted.kind != "map":
            return Seq(value.items, wanted.kind, wanted.element)
        if isinstance(value, Map):
            return Map(value.entries, "map", wanted.element)
    return value
