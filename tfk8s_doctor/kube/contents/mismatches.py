"""Values and fields that do not fit the schema."""

from __future__ import annotations

from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.contents.inspection import Inspection
from tfk8s_doctor.kube.contents.problem import Problem, described, kind_of, path_text, type_words
from tfk8s_doctor.lang.values import Map, String, Value, ValuePath

_INCOMPATIBLE = "Manifest configuration incompatible with resource schema"
_TOP_LEVELS = ((), ("metadata",))


def wrong_type(inspection: Inspection, path: ValuePath, value: Value, expected: Expected) -> None:
    wanted = "an integer or a string" if expected.is_int_or_string else type_words(expected.form)
    advice = f"Write {wanted}."
    found = described(value)
    if isinstance(value, String) and expected.form in ("number", "bool"):
        found = f"a string that does not read as {wanted}"
    elif expected.form == "list" and _fits(value, expected.element):
        advice = "Make it a list of one item: wrap it in [ ], or in YAML start it with a dash."
    elif expected.form == "string" and kind_of(value) in ("map", "object", "list", "tuple"):
        advice = "Write a string. To embed a document, use jsonencode() or yamlencode()."
    fault = f"is {found}, but the schema wants {wanted}"
    inspection.mismatch(path, value, fault, _INCOMPATIBLE, advice, None)


def map_for_object(inspection: Inspection, path: ValuePath, value: Map, expected: Expected) -> None:
    """The provider fills in the missing fields of an object, but not those of a map."""
    if all(name in value.entries for name in expected.fields if path or name != "status"):
        return
    inspection.mismatch(
        path,
        value,
        "has Terraform's type map, from which the provider cannot make an object",
        "Provider encountered an error when trying to determine the Terraform type information",
        "A map(...) variable, tomap() or a conditional makes a map. Turn it into an object.",
        "{ for key, value in the_map : key => value }",
    )


def stray_field(
    inspection: Inspection, path: ValuePath, value: Value, parent: Expected, *, silent: bool
) -> None:
    """Below a list or a map the provider loses its own complaint, and the field with it."""
    name, kind = str(path[-1]), inspection.gvk.kind
    meant = near_name(name, parent.fields)
    message = f"{path_text(path)} is not a field of {kind}"
    certain = True
    if home := _home_of(name, path[:-1], parent, inspection):
        advice, meant = f"Move it to {path_text((*home, name))}.", None
    elif meant:
        message += f"; the nearest is {meant}"
        advice = f"Rename it to {meant}."
    elif path[:-1] == ("metadata",) and "/" in name:
        advice = "Move it under metadata.annotations or metadata.labels."
    elif parent.schema.as_of and path[:-1] not in _TOP_LEVELS and not _occurs(name, parent):
        message += f" as of Kubernetes {parent.schema.as_of}"
        advice, certain = "Delete it, unless a later release has added it.", False
    else:
        advice = "Delete it, or check its indentation."
    if silent:
        advice = f"The provider drops it without a word. {advice}"
    inspection.add(
        Problem(
            "schema-mismatch",
            "error" if certain and not silent else "warning",
            "plan",
            path,
            value,
            message,
            "" if silent else _INCOMPATIBLE,
            advice,
            meant,
        )
    )


def _home_of(
    name: str, above: ValuePath, parent: Expected, inspection: Inspection
) -> ValuePath | None:
    """Where a field that is indented too little belongs, if there is one such place."""
    homes = []
    for child in parent.fields:
        if (inner := parent.field(child)).form == "object" and child != "status":
            homes += [(*above, child)] if name in inner.fields else []
            homes += [
                (*above, child, grandchild)
                for grandchild in inner.fields
                if name in inner.field(grandchild).fields and name not in inner.fields
                if inspection.at(*above, child, grandchild) is not None
            ]
    return homes[0] if len(homes) == 1 else None


def _occurs(name: str, parent: Expected) -> bool:
    """A name from elsewhere in the kind is misplaced, rather than new."""
    return any(name in node.get("properties", ()) for node in parent.schema.definitions.values())


def _fits(value: Value, expected: Expected) -> bool:
    if isinstance(value, Map):
        return expected.form in ("object", "map", "dynamic")
    return expected.form in (kind_of(value), "string", "dynamic")
