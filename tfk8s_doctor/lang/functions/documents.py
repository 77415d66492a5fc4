"""Functions that read and write YAML, JSON and CSV."""

import csv
import io

from tfk8s_doctor.lang.codecs import json, yaml
from tfk8s_doctor.lang.codecs.size import refuse_too_long
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import first_gap, function, kind_of
from tfk8s_doctor.lang.types import BOOL, DYNAMIC, NUMBER, STRING, Type, object_of
from tfk8s_doctor.lang.values import (
    Map,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    gaps,
    opaque_from,
    unknown_from,
    untyped_from,
)

_TYPES_BY_FIRST_CHARACTER: dict[str, Type] = {
    '"': STRING,
    **dict.fromkeys("tf", BOOL),
    **dict.fromkeys("-.0123456789", NUMBER),
}
_JSON_OPENINGS = {"string": '"', "map": "{", "object": "{", "list": "[", "set": "[", "tuple": "["}


@function("yamldecode", STRING, copes="all")
def yamldecode(text: String | Opaque | Unknown) -> Value:
    if isinstance(text, Unknown):
        return untyped_from(text)
    return yaml.decode_document(text, yaml.Dialect.TERRAFORM) or opaque_from("yamldecode", text)


@function("yamlencode", DYNAMIC, returns=STRING, nullable=True, copes="opaque")
def yamlencode(value: Value) -> Value:
    from tfk8s_doctor.lang.codecs import yaml_writer  # its patterns are slow to compile

    return yaml_writer.encode(value)


@function("jsondecode", STRING, copes="all")
def jsondecode(text: String | Opaque | Unknown) -> Value:
    if isinstance(text, Unknown):
        first = text.prefix.lstrip()[:1]
        known = _TYPES_BY_FIRST_CHARACTER.get(first)
        return unknown_from(text, type=known) if known else untyped_from(text)
    return json.decode(text) or opaque_from("jsondecode", text)


@function("jsonencode", DYNAMIC, nullable=True, copes="all")
def jsonencode(value: Value) -> Value:
    if not isinstance(first_gap(*gaps(value)), Unknown):
        return json.encode(value)
    may_be_null = isinstance(value, Unknown) and not value.not_null
    prefix = "" if may_be_null else _JSON_OPENINGS.get(kind_of(value), "")
    return unknown_from(value, type=STRING, not_null=True, prefix=prefix)


@function("csvdecode", STRING)
def csvdecode(text: String) -> Value:
    refuse_too_long(text.text)
    source = io.StringIO(text.text.replace("\r\n", "\n"), newline="\n")
    try:
        rows = [row for row in csv.reader(source, strict=True) if row]
    except csv.Error:
        raise EvalError("this CSV does not parse") from None
    if not rows or len(set(rows[0])) != len(rows[0]):
        raise EvalError("the first line must name each column once")
    if any(len(row) != len(rows[0]) for row in rows):
        raise EvalError("each line must have as many fields as the first")
    records = (Map(dict(zip(rows[0], map(String, row), strict=True))) for row in rows[1:])
    return Seq(tuple(records), "list", object_of(dict.fromkeys(rows[0], STRING)))
