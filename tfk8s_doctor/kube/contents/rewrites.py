"""Values that come back from the server otherwise than they were sent."""

from __future__ import annotations

from tfk8s_doctor.kube.builtin.definitions import lost_zeros
from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.contents.inspection import Inspection
from tfk8s_doctor.kube.contents.problem import Problem, path_text
from tfk8s_doctor.kube.contents.quantity import canonical
from tfk8s_doctor.lang.values import Map, Null, Numeric, Seq, Value, ValuePath
from tfk8s_doctor.model.address import quote


def of_scalar(
    inspection: Inspection,
    path: ValuePath,
    value: Value,
    sent: str | Numeric | bool,
    expected: Expected,
    parent: Expected,
) -> None:
    if expected.is_quantity and isinstance(sent, str):
        stored = canonical(sent, milli=parent.form == "map")
        if stored is not None and stored != sent:
            if inspection.is_secret(path):
                inspection.rewritten(
                    path,
                    value,
                    "is a quantity that the server respells",
                    "List it in computed_fields.",
                    compute=True,
                )
            else:
                inspection.rewritten(
                    path,
                    value,
                    f"is {quote(sent)}, which the server rewrites as {quote(stored)}",
                    f"Write {quote(stored)}.",
                    quote(stored),
                )
    elif (
        not sent
        and str(path[-1]) in lost_zeros(parent.definition)
        and path not in (("metadata", "name"), ("metadata", "namespace"))
    ):
        inspection.rewritten(
            path, value, "is a zero value, which the server drops", "Delete the key."
        )


def of_empty(inspection: Inspection, path: ValuePath, value: Map | Seq, parent: Expected) -> None:
    if parent.definition:
        inspection.rewritten(path, value, "is empty, and the server drops it", "Delete the key.")


def of_null(
    inspection: Inspection, path: ValuePath, value: Null, expected: Expected, parent: Expected
) -> None:
    if expected.form != "object" and path != ("metadata", "name"):
        message = f"{path_text(path)} is null, so every plan shows a change"
        inspection.add(
            Problem(
                "value-rewritten", "warning", "apply", path, value, message, "", "Delete the key."
            )
        )


def of_metadata(inspection: Inspection, metadata: Map) -> None:
    pass


def of_kind(inspection: Inspection) -> None:
    if (
        inspection.gvk == ("", "v1", "Secret")
        and isinstance(text := inspection.at("stringData"), Map)
        and text.entries
    ):
        inspection.rewritten(
            ("stringData",),
            text,
            "is never returned by the server",
            "List it in computed_fields.",
            compute=True,
        )
