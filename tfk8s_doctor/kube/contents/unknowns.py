"""Values that the provider needs while it plans, and that Terraform lacks until apply."""

from __future__ import annotations

from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.contents.fault import FaultKind, type_words
from tfk8s_doctor.kube.contents.inspection import Inspection
from tfk8s_doctor.lang.values import Unknown, ValuePath, walk

_CONVERTERS = {"string": "tostring", "number": "tonumber", "bool": "tobool"}
_SCALARS: dict[str, FaultKind] = {
    "string": "unknown-string",
    "number": "unknown-number",
    "bool": "unknown-bool",
}
_APPLY_FIRST = "apply what it depends on first"


def in_field(inspection: Inspection, path: ValuePath, value: Unknown, expected: Expected) -> None:
    """The provider passes an unknown on only if it has nothing to convert."""
    kind = value.type.kind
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


def in_schemaless(inspection: Inspection) -> None:
    """The provider dry-runs such a kind, and plans nulls in place of the unknowns."""
    for path, value in walk(inspection.manifest):
        if isinstance(value, Unknown) and path not in (("apiVersion",), ("kind",), ("metadata",)):
            names_it = path in (("metadata", "name"), ("metadata", "namespace"))
            kind: FaultKind = (
                "unknown-name-without-schema" if names_it else "unknown-without-schema"
            )
            fault = f"is unknown until apply, and {inspection.gvk.kind} has no schema"
            advice = f"Give the CRD a schema with properties, or {_APPLY_FIRST}."
            inspection.add(kind, path, value, fault, advice, doubt=_doubt(value))


def _doubt(value: Unknown) -> str | None:
    certain = not value.origins or any(origin.certain for origin in value.origins)
    return None if certain else "Terraform may have that value after all"
