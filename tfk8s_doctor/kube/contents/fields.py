"""Walks a manifest beside its schema, as the provider does when it plans."""

from __future__ import annotations

from tfk8s_doctor.kube.contents import additions, free_form, mismatches, rewrites
from tfk8s_doctor.kube.contents import fields as unknowns
from tfk8s_doctor.kube.contents.computed import ComputedFields, Key
from tfk8s_doctor.kube.contents.conversions import converted
from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.contents.fault import Cure, Fault, FaultKind, type_words
from tfk8s_doctor.kube.contents.inspection import Inspection
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.lang.values import (
    Map,
    Null,
    Number,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    ValuePath,
    walk,
)

_CHECKED_APART = ("apiVersion", "kind", "metadata", "status")


_CONVERTERS = {"string": "tostring", "number": "tonumber", "bool": "tobool"}
_SCALARS: dict[str, FaultKind] = {
    "string": "unknown-string",
    "number": "unknown-number",
    "bool": "unknown-bool",
}
_APPLY_FIRST = "apply what it depends on first"


def field_faults(
    manifest: Value, gvk: GroupVersionKind, schema: KindSchema | None, computed_fields: Value
) -> list[Fault]:
    """Without a schema, only what holds for any kind."""
    if not isinstance(manifest, Map):
        return []
    root = None if schema is None else Expected.of(schema).as_manifest
    builtin = root is not None and root.is_builtin
    inspection = Inspection(manifest, gvk, ComputedFields.read(computed_fields), builtin, root)
    if root is None or root.form == "unseen":
        _visit_metadata(inspection)
        _visit_unknown_lists(inspection)
    elif root.form == "object":
        _visit_metadata(inspection)
        _visit_object(inspection, (), manifest, root, quiet=False)
        additions.of_kind(inspection)
    else:
        unknowns.in_schemaless(inspection)
        free_form.check_schemaless(inspection)
        mismatches.in_schemaless_metadata(inspection)
    return [*inspection.computed.faults, *inspection.faults()]


def _visit_metadata(inspection: Inspection) -> None:
    if isinstance(metadata := inspection.at("metadata"), Map):
        _visit_object(inspection, ("metadata",), metadata, Expected.metadata(), quiet=False)


def _visit_unknown_lists(inspection: Inspection) -> None:
    """One fails the plan whether its field is typed or open."""
    for path, value in walk(inspection.manifest):
        if (
            isinstance(value, Unknown)
            and value.type.kind == "list"
            and path[0] not in _CHECKED_APART
        ):
            unknowns.in_field(inspection, path, value, Expected({}, KindSchema({})))


def _visit(
    inspection: Inspection,
    path: ValuePath,
    value: Value,
    expected: Expected,
    parent: Expected,
    quiet: bool,
) -> None:
    """`quiet` is true below a list or a map, where the provider loses word of stray fields."""
    form = expected.form
    if isinstance(value, String) and expected.is_text and value.text:
        return
    if form == "unseen" or isinstance(value, Opaque):
        return
    if isinstance(value, Null):
        rewrites.of_null(inspection, path, value, expected, parent)
    elif isinstance(value, Unknown):
        unknowns.in_field(inspection, path, value, expected)
    elif form == "dynamic":
        _visit_open(inspection, path, value, expected)
    elif isinstance(value, Map) and form == "object":
        _visit_object(inspection, path, value, expected, quiet)
    elif isinstance(value, Map) and form == "map":
        _visit_map(inspection, path, value, expected, parent)
    elif isinstance(value, Seq) and form == "list":
        _visit_list(inspection, path, value, expected, parent)
    elif isinstance(value, (Map, Seq)) or (sent := converted(value, form)) is None:
        mismatches.wrong_type(inspection, path, value, expected)
    else:
        rewrites.of_scalar(inspection, path, value, sent, expected, parent)


def _visit_object(
    inspection: Inspection, path: ValuePath, value: Map, expected: Expected, quiet: bool
) -> None:
    fields = expected.fields
    if value.kind == "map":
        mismatches.map_for_object(inspection, path, value, expected)
        quiet = True
    if "serviceAccount" in value.entries and expected.definition.endswith(".PodSpec"):
        additions.of_pod_spec(inspection, path, value)
    for name, item in value.entries.items():
        place = (*path, name)
        if not path and name in _CHECKED_APART:
            continue
        if name not in fields:
            mismatches.stray_field(inspection, place, item, expected, quiet=quiet)
        elif name in rewrites.SERVER_SET and path == ("metadata",) and _is_given(item):
            rewrites.of_server_set(inspection, place, item)
        else:
            _visit(inspection, place, item, expected.field(name), expected, quiet)


def _visit_map(
    inspection: Inspection, path: ValuePath, value: Map, expected: Expected, parent: Expected
) -> None:
    element = expected.element
    if not value.entries:
        rewrites.of_empty(inspection, path, value, parent)
    elif element.form == "dynamic":
        mismatches.mixed_map(inspection, path, value)
    if inspection.computed.has_keys and value.kind == "object":
        rewrites.of_computed_keys(inspection, path, value)
    for key, item in value.entries.items():
        if element.form == "object" and value.kind == "object" and isinstance(item, Map):
            rewrites.of_object_in_map(inspection, (*path, Key(key)), item)
        _visit(inspection, (*path, Key(key)), item, element, expected, quiet=True)


def _visit_list(
    inspection: Inspection, path: ValuePath, value: Seq, expected: Expected, parent: Expected
) -> None:
    element = expected.element
    if value.kind != "tuple" and value.kind_certain and len(value.items) != 1:
        mismatches.list_for_tuple(inspection, path, value, element)
    elif len(value.items) != 1 and value.kind_certain and element.has_open_part:
        mismatches.nested_tuple(inspection, path, value)
    if not value.items:
        rewrites.of_empty(inspection, path, value, parent)
    for position, item in enumerate(value.items):
        _visit(inspection, (*path, position), item, element, expected, quiet=True)


def _visit_open(inspection: Inspection, path: ValuePath, value: Value, expected: Expected) -> None:
    if not _is_planned_loosely(inspection, path):
        free_form.check(inspection, path, value)
        if expected.definition.endswith(".JSONSchemaProps"):
            free_form.check_crd_schema(inspection, path, value)


def _is_planned_loosely(inspection: Inspection, path: ValuePath) -> bool:
    """A computed map, or list of one, is planned with the schema's type, which takes any answer."""
    longest = max(map(len, inspection.computed.remainders(path)), default=0)
    for depth in range(len(path) - longest, len(path)):
        holder = inspection.at(*path[:depth])
        if isinstance(path[depth], Key) or (isinstance(holder, Seq) and len(holder.items) == 1):
            return True
    return False


def _is_given(value: Value) -> bool:
    return isinstance(value, (String, Number, Seq))


def in_field(inspection: Inspection, path: ValuePath, value: Unknown, expected: Expected) -> None:
    """The provider passes an unknown on only if it has nothing to convert."""
    kind = value.type.kind
    if kind == "dynamic" and value.untyped and expected.form != "dynamic":
        _untyped(inspection, path, value, expected)
    if kind == "dynamic" or (kind == expected.form and kind in _CONVERTERS):
        return
    fault = f"is {type_words(kind)} that is unknown until apply"
    if kind not in _CONVERTERS:
        advice = f"Write out its shape, so that only the items are unknown, or {_APPLY_FIRST}."
    else:
        advice = f"Make the value known, or {_APPLY_FIRST}."
        if expected.form in _CONVERTERS:
            fault += f", so the provider cannot convert it to {type_words(expected.form)}"
            advice = f"Convert it yourself with {_CONVERTERS[expected.form]}()."
    inspection.add(
        _SCALARS.get(kind, "unknown-collection"), path, value, fault, advice, doubt=_doubt(value)
    )


def _untyped(inspection: Inspection, path: ValuePath, value: Unknown, expected: Expected) -> None:
    """An object or a tuple takes the type of what it is given. A map or a list has its own."""
    above = inspection.collections_above(path)
    holder = next(
        (one for _, one in above if one.form == "map" or one.has_open_part is False), None
    )
    if holder is None:
        return
    fault = f"lies in {type_words(holder.form)}, and not even its type is known until apply"
    converter = _CONVERTERS.get(expected.form)
    advice = f"Give it a type with {converter}()" if converter else "Write out its shape"
    advice, cure = f"{advice}, or {_APPLY_FIRST}.", Cure(converter=converter)
    inspection.add("unknown-untyped", path, value, fault, advice, doubt=_doubt(value), cure=cure)


def in_schemaless(inspection: Inspection) -> None:
    """The provider dry-runs such a kind, and plans nulls in place of the unknowns."""
    for path, value in walk(inspection.manifest):
        if isinstance(value, Unknown) and path not in (("apiVersion",), ("kind",), ("metadata",)):
            names_it = path in (("metadata", "name"), ("metadata", "namespace"))
            kind: FaultKind = (
                "unknown-name-without-schema" if names_it else "unknown-without-schema"
            )
            fault = f"is unknown until apply, and {inspection.gvk.kind} has no schema"
            advice = f"{_APPLY_FIRST.capitalize()}."
            inspection.add(kind, path, value, fault, advice, doubt=_doubt(value))


def _doubt(value: Unknown) -> str | None:
    certain = not value.origins or any(origin.certain for origin in value.origins)
    return None if certain else "Terraform may have that value after all"
