"""Functions that change a value's type or its sensitivity."""

from dataclasses import replace
from functools import partial

from tfk8s_doctor.lang.convert import convert
from tfk8s_doctor.lang.functions.registry import blocked, function
from tfk8s_doctor.lang.types import BOOL, DYNAMIC, NUMBER, STRING, Type, list_of, map_of, set_of
from tfk8s_doctor.lang.values import Bool, Opaque, Unknown, Value, marked, opaque_from

_ANY_VALUE = {"nullable": True, "copes": "all", "marks": "own"}
_TARGETS: dict[str, Type] = {
    "tostring": STRING,
    "tonumber": NUMBER,
    "tobool": BOOL,
    "tolist": list_of(DYNAMIC),
    "toset": set_of(DYNAMIC),
    "tomap": map_of(DYNAMIC),
}


def _to(wanted: Type, value: Value) -> Value:
    result = convert(value, wanted)
    if isinstance(value, Opaque) and wanted.kind == "set" and value.type.kind != "set":
        return opaque_from("toset", value, type=result.type, not_null=value.not_null)
    if isinstance(value, Unknown) and wanted.kind in ("list", "set", "map"):
        return replace(value, type=wanted, presumed=False)  # Terraform forgets the element type
    return result


for _name, _wanted in _TARGETS.items():
    function(_name, DYNAMIC, **_ANY_VALUE)(partial(_to, _wanted))


@function("sensitive", DYNAMIC, **_ANY_VALUE)
def sensitive(value: Value) -> Value:
    return marked(value)


@function("nonsensitive", DYNAMIC, **_ANY_VALUE)
def nonsensitive(value: Value) -> Value:
    if isinstance(value, Opaque) and value.parts:
        parts = (part if isinstance(part, str) else _public(part) for part in value.parts)
        return replace(value, parts=tuple(parts), sensitive=False)
    return replace(value, sensitive=False)


@function("issensitive", DYNAMIC, **_ANY_VALUE)
def issensitive(value: Value) -> Value:
    if isinstance(value, (Unknown, Opaque)) and not value.sensitive:
        return blocked("issensitive", value, type=BOOL)
    return Bool(value.sensitive)


@function("ephemeralasnull", DYNAMIC, **_ANY_VALUE)
def ephemeralasnull(value: Value) -> Value:
    """Ephemeral values are not tracked, so a missing one may be such a value."""
    return opaque_from("ephemeralasnull", value) if isinstance(value, Opaque) else value


def _public(part: Opaque) -> Opaque:
    return replace(part, sensitive=False)
