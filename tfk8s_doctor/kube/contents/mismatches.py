"""Values and fields that do not fit the schema."""

from __future__ import annotations

from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.kube.contents.computed import Key
from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.contents.fault import FaultKind, described, kind_of, path_text, type_words
from tfk8s_doctor.kube.contents.inspection import Inspection
from tfk8s_doctor.lang.values import Map, Null, Opaque, Seq, String, Unknown, Value, ValuePath, gaps
from tfk8s_doctor.model.patterns import lazy_pattern

_FIELD_NAME = lazy_pattern(r"[a-z][A-Za-z0-9]*")
_LEVELS_SEARCHED = 3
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
    inspection.add("wrong-type", path, value, fault, advice)


def map_for_object(inspection: Inspection, path: ValuePath, value: Map, expected: Expected) -> None:
    """The provider fills in the missing fields of an object, but not those of a map."""
    if all(name in value.entries for name in expected.fields if path or name != "status"):
        return
    inspection.add(
        "no-terraform-type",
        path,
        value,
        "has Terraform's type map, from which the provider cannot make an object",
        "A map(...) variable, tomap() or a conditional makes a map. Turn it into an object.",
        "{ for key, value in the_map : key => value }",
    )


def list_for_tuple(inspection: Inspection, path: ValuePath, value: Seq, element: Expected) -> None:
    """Where items may differ in type the provider wants a tuple, and stretches only a tuple."""
    if element.has_open_part:
        inspection.add(
            "list-for-tuple",
            path,
            value,
            f"has Terraform's type {value.kind}, and here the provider takes only a tuple",
            "A list(...) variable or a conditional makes a list. Turn it into a tuple.",
            f"[for item in the_{value.kind} : item]",
        )


def nested_tuple(inspection: Inspection, path: ValuePath, value: Seq) -> None:
    """The provider's type for a list with an open part has room for one item.

    It takes the value's own type instead at the first such list that has more or fewer, and what
    holds that list then refuses it. Below that list, the value's own types hold.
    """
    above = [(at, one) for at, one in inspection.collections_above(path) if one.has_open_part]
    parts = [inspection.at(*at) for at, _ in above]
    if not above or any(isinstance(part, Seq) and len(part.items) != 1 for part in parts):
        return
    fault = f"has {len(value.items)} items that may have free-form parts, and lies in"
    advice = "Apply this object with kubectl_manifest"
    if in_map := next((path_text(at) for at, one in above if one.form == "map"), None):
        fault += f" the map {in_map}. The provider finds no type for that"
        inspection.add("no-terraform-type", path, value, fault, f"{advice}.")
    else:
        outer = path_text(above[0][0])
        fault += f" the only item of {outer}. The provider crashes on that"
        advice += f", or give {outer} a second item."
        inspection.add("crashes-provider", path, value, fault, advice)


def mixed_map(inspection: Inspection, path: ValuePath, value: Map) -> None:
    """A map of open values still has to have one element type."""
    known = (item for item in value.entries.values() if not isinstance(item, Null))
    if len({item.type for item in known if not gaps(item)}) > 1:
        fault = "holds values of different types, which the provider cannot put in one map"
        advice = "Give them one type, or apply this object with kubectl_manifest."
        inspection.add("no-terraform-type", path, value, fault, advice)


def in_schemaless_metadata(inspection: Inspection) -> None:
    """Nothing converts these values, and the server refuses them in the dry run."""
    metadata, expected = inspection.at("metadata"), Expected.metadata()
    for name, value in metadata.entries.items() if isinstance(metadata, Map) else ():
        path = ("metadata", name)
        if name not in expected.fields and not isinstance(value, (Null, Opaque)):
            meant = near_name(name, expected.fields)
            advice = f"Rename it to {meant}." if meant else "Delete it, or make it an annotation."
            inspection.add("refused-in-dry-run", path, value, "is not a field of metadata", advice)
        elif name in ("labels", "annotations") and isinstance(value, Map):
            for key, item in value.entries.items():
                if not isinstance(item, (String, Null, Opaque, Unknown)):
                    fault = f"is {described(item)}, not a string"
                    inspection.add(
                        "refused-in-dry-run", (*path, key), item, fault, "Write a string."
                    )


def stray_field(
    inspection: Inspection, path: ValuePath, value: Value, parent: Expected, *, quiet: bool
) -> None:
    name = str(path[-1])
    meant = near_name(name, parent.fields)
    message = f"is not a field of {inspection.gvk.kind}"
    advice, doubt = "Delete it, or check its indentation.", None
    if home := _home_of(name, path[:-1], parent):
        advice = f"Move it to {path_text((*home, name))}."
    elif meant:
        message += f"; the nearest is {meant}"
        advice = f"Rename it to {meant}."
    elif path[:-1] == ("metadata",) and "/" in name:
        advice = "Move it under metadata.annotations or metadata.labels."
    elif _may_be_new(name, path[:-1], parent):
        message += f" as of Kubernetes {parent.schema.as_of}"
        advice, doubt = "Delete it.", "a later release may have added it"
    # A computed field is converted again at apply, and then no list hides the complaint.
    resurfaces = quiet and any(
        rest and not any(isinstance(step, (int, Key)) for step in rest)
        for rest in inspection.computed.remainders(path)
    )
    kind: FaultKind = "stray-computed-field" if resurfaces else "stray-field"
    if quiet and not resurfaces:
        kind, advice = "dropped-field", f"The provider silently drops it. {advice}"
    inspection.add(kind, path, value, message, advice, doubt=doubt)


def _home_of(name: str, above: ValuePath, parent: Expected) -> ValuePath | None:
    """Where a field that is indented too little belongs, if the nearest such place is alone."""
    level = [(above, parent)]
    for _ in range(_LEVELS_SEARCHED):
        level = [
            ((*path, child), inner)
            for path, outer in level
            for child in outer.fields
            if child != "status" and (inner := outer.field(child)).form == "object"
        ]
        if homes := [path for path, inner in level if name in inner.fields]:
            return homes[0] if len(homes) == 1 else None
    return None


def _may_be_new(name: str, above: ValuePath, parent: Expected) -> bool:
    """A name from elsewhere in the kind is misplaced, and the top levels hardly ever grow."""
    if parent.schema.as_of is None or above in _TOP_LEVELS or not _FIELD_NAME.fullmatch(name):
        return False
    definitions = parent.schema.definitions.values()
    return not any(name in node.get("properties", ()) for node in definitions)


def _fits(value: Value, expected: Expected) -> bool:
    if isinstance(value, Map):
        return expected.form in ("object", "map", "dynamic")
    return expected.form in (kind_of(value), "string", "dynamic")
