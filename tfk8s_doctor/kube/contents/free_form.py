"""Parts that the schema leaves open.

There the provider plans the type that was written, and gives the server's answer the type that
JSON has: objects, tuples and no nulls. Terraform refuses any difference, and computed_fields
helps only if it covers a map, or a list of one item, above the open part.
"""

from __future__ import annotations

from tfk8s_doctor.kube.builtin.definitions import lost_zeros
from tfk8s_doctor.kube.contents import rewrites
from tfk8s_doctor.kube.contents.fault import FaultKind, kind_of
from tfk8s_doctor.kube.contents.inspection import Inspection
from tfk8s_doctor.lang.values import Bool, Map, Null, Number, Seq, String, Unknown, Value, ValuePath

_SCHEMA_PROPS = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps"
_ZEROS = (String(""), Bool(False), Number(0))
_SCHEMA_COLLECTIONS = frozenset(
    ("properties", "required", "enum", "allOf", "anyOf", "oneOf", "x-kubernetes-validations")
)
_CONVERSIONS = {
    "map": ("an object", "{ for key, value in the_map : key => value }"),
    "list": ("a tuple", "[for item in the_list : item]"),
    "set": ("a tuple", "[for item in the_set : item]"),
}


def check(inspection: Inspection, path: ValuePath, value: Value) -> None:
    if isinstance(value, Null):
        _to_drop(inspection, path, value, "is null, which is not sent", "Leave it out.")
    elif isinstance(value, Number):
        rewrites.of_fraction(inspection, path, value)
    elif isinstance(value, (Map, Seq, Unknown)):
        kind = kind_of(value)
        if kind in _CONVERSIONS and getattr(value, "kind_certain", True):
            returned, fix = _CONVERSIONS[kind]
            fault = f"has Terraform's type {kind}, but having no schema it comes back as {returned}"
            advice = f"Make it {returned} with a for expression."
            fault_kind: FaultKind = "set-without-schema" if kind == "set" else "retyped"
            inspection.add(fault_kind, path, value, fault, advice, fix)
        if isinstance(value, Map):
            for key, item in value.entries.items():
                check(inspection, (*path, key), item)
        elif isinstance(value, Seq):
            for position, item in enumerate(value.items):
                check(inspection, (*path, position), item)


def check_schemaless(inspection: Inspection) -> None:
    """The whole object is open, but the server still reads its metadata as its own type."""
    for key, value in inspection.manifest.entries.items():
        if key not in ("apiVersion", "kind", "metadata", "status"):
            check(inspection, (key,), value)
    if not isinstance(metadata := inspection.at("metadata"), Map):
        return
    for key, value in metadata.entries.items():
        path = ("metadata", key)
        if key in rewrites.SERVER_SET and isinstance(value, (String, Number)):
            _to_drop(inspection, path, value, "is for the server to set", "Delete the key.")
        elif key not in ("name", "namespace") and _is_blank(value):
            _dropped(inspection, path, value)
        elif key != "name" and not isinstance(value, Unknown):
            check(inspection, path, value)


def check_crd_schema(inspection: Inspection, path: ValuePath, node: Value) -> None:
    """The provider leaves a CRD's schema open, but the server reads it as a type of its own."""
    if not isinstance(node, Map):
        return
    for key, value in node.entries.items():
        place = (*path, key)
        if isinstance(value, (String, Bool, Number)):
            if value in _ZEROS and key in lost_zeros(_SCHEMA_PROPS):
                _dropped(inspection, place, value)
        elif key in _SCHEMA_COLLECTIONS and _is_blank(value):
            _dropped(inspection, place, value)
        elif key == "properties" and isinstance(value, Map):
            for name, inner in value.entries.items():
                check_crd_schema(inspection, (*place, name), inner)
        elif key in ("allOf", "anyOf", "oneOf") and isinstance(value, Seq):
            for position, inner in enumerate(value.items):
                check_crd_schema(inspection, (*place, position), inner)
        elif key in ("items", "additionalProperties", "not"):
            check_crd_schema(inspection, place, value)


def _is_blank(value: Value) -> bool:
    if isinstance(value, (Map, Seq)):
        return not (value.entries if isinstance(value, Map) else value.items)
    return value == String("")


def _dropped(inspection: Inspection, path: ValuePath, value: Value) -> None:
    fault = "is a zero value, which the server drops"
    _to_drop(inspection, path, value, fault, "Delete the key, which means the same.")


def _to_drop(
    inspection: Inspection, path: ValuePath, value: Value, fault: str, advice: str
) -> None:
    is_set = kind_of(value) == "set" and not isinstance(value, Null)
    kind: FaultKind = "set-without-schema" if is_set else "retyped"
    inspection.add(kind, path, value, fault, advice, cure=rewrites.DROP)
