"""Walks a manifest beside its schema, as the provider does when it plans."""

from __future__ import annotations

from tfk8s_doctor.kube.contents import mismatches, rewrites, unknowns
from tfk8s_doctor.kube.contents.computed import ComputedFields, Key
from tfk8s_doctor.kube.contents.conversions import converted
from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.contents.inspection import Inspection
from tfk8s_doctor.kube.contents.problem import Problem
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.lang.values import Map, Null, Opaque, Seq, Unknown, Value, ValuePath

# Other checks answer for these.
_CHECKED_ELSEWHERE = ("apiVersion", "kind", "metadata", "status")


def field_problems(
    manifest: Value, gvk: GroupVersionKind, schema: KindSchema | None, computed_fields: Value
) -> list[Problem]:
    """Without a schema, only what holds for any kind."""
    if not isinstance(manifest, Map):
        return []
    inspection = Inspection(manifest, gvk, ComputedFields.read(computed_fields))
    root = None if schema is None else Expected.manifest(schema)
    if root is None or root.form == "unseen":
        _visit_metadata(inspection)
    elif root.form == "object":
        _visit_metadata(inspection)
        _visit_object(inspection, (), manifest, root, nested=False)
        rewrites.of_kind(inspection)
    else:
        unknowns.in_schemaless(inspection)
    return [*inspection.computed.problems, *inspection.problems()]


def _visit_metadata(inspection: Inspection) -> None:
    if isinstance(metadata := inspection.at("metadata"), Map):
        _visit_object(inspection, ("metadata",), metadata, Expected.metadata(), nested=False)
        rewrites.of_metadata(inspection, metadata)


def _visit(
    inspection: Inspection,
    path: ValuePath,
    value: Value,
    expected: Expected,
    parent: Expected,
    nested: bool,
) -> None:
    """`nested` is true below a list or a map."""
    form = expected.form
    if form == "unseen" or isinstance(value, Opaque):
        return
    if isinstance(value, Null):
        rewrites.of_null(inspection, path, value, expected, parent)
    elif isinstance(value, Unknown):
        unknowns.in_field(inspection, path, value, expected)
    elif form == "dynamic":
        pass
    elif isinstance(value, Map) and form == "object":
        _visit_object(inspection, path, value, expected, nested)
    elif isinstance(value, Map) and form == "map":
        element = expected.element
        for key, item in value.entries.items():
            _visit(inspection, (*path, Key(key)), item, element, expected, nested=True)
        if not value.entries:
            rewrites.of_empty(inspection, path, value, parent)
    elif isinstance(value, Seq) and form == "list":
        element = expected.element
        for position, item in enumerate(value.items):
            _visit(inspection, (*path, position), item, element, expected, nested=True)
        if not value.items:
            rewrites.of_empty(inspection, path, value, parent)
    elif isinstance(value, (Map, Seq)) or (sent := converted(value, form)) is None:
        mismatches.wrong_type(inspection, path, value, expected)
    else:
        rewrites.of_scalar(inspection, path, value, sent, expected, parent)


def _visit_object(
    inspection: Inspection, path: ValuePath, value: Map, expected: Expected, nested: bool
) -> None:
    fields = expected.fields
    if value.kind == "map":
        mismatches.map_for_object(inspection, path, value, expected)
    for name, item in value.entries.items():
        if not path and name in _CHECKED_ELSEWHERE:
            continue
        if name in fields:
            _visit(inspection, (*path, name), item, expected.field(name), expected, nested)
        else:
            mismatches.stray_field(inspection, (*path, name), item, expected, silent=nested)
