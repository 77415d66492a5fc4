"""The files of a chart that Helm cannot parse, whatever the values."""

from __future__ import annotations

import json

from tfk8s_doctor.kube.charts.source import ChartSource
from tfk8s_doctor.kube.charts.values_file import values_fault
from tfk8s_doctor.kube.charts.values_schema import SCHEMA
from tfk8s_doctor.lang.values import Map, String
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import LineMap, Span


class BrokenFile(NamedTuple):
    name: str
    reason: str  # it quotes nothing of the file
    span: Span


def broken_file(source: ChartSource) -> BrokenFile | None:
    """Raises UnreadableError. A file that holds a zero byte may be encrypted in this checkout."""
    for name in ("Chart.yaml", "values.yaml"):
        file = source.files.get(name)
        is_sound = name == "values.yaml" and isinstance(source.defaults, Map)
        if file is None or is_sound or "\0" in file.text:
            continue
        if fault := values_fault(String(file.text, None if file.packed else LineMap(file.path))):
            return BrokenFile(name, fault.reason, fault.span or file.span(1))
    if (file := source.files.get(SCHEMA)) and file.text.strip() and "\0" not in file.text:
        try:
            json.JSONDecoder().raw_decode(file.text.lstrip())  # an older Helm reads no further
        except json.JSONDecodeError as error:
            skipped = file.text[: -len(file.text.lstrip())].count("\n")
            return BrokenFile(SCHEMA, "it is not valid JSON", file.span(skipped + error.lineno))
        except ValueError:  # a number that is too long for Python
            return None
    return None
