"""Values to HCL, laid out as `terraform fmt` would."""

import re
from collections.abc import Mapping
from itertools import groupby

from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.values import Bool, Map, Number, Seq, String, Value
from tfk8s_doctor.model.address import quote

IDENTIFIER = re.compile(r"[^\W\d][\w-]*")


def encode(value: Value, indent: str = "") -> str:
    """The value must be wholly known."""
    match value:
        case String():
            return quote(value.text)
        case Number() | Bool():
            return to_text(value)
        case Seq():
            return f"[{', '.join(encode(item, indent) for item in value.items)}]"
        case Map() if value.entries:
            return f"{{\n{encode_attributes(value.entries, indent + '  ')}{indent}}}"
    return "{}" if isinstance(value, Map) else "null"


def encode_attributes(entries: Mapping[str, Value], indent: str = "") -> str:
    rows = [
        (key if IDENTIFIER.fullmatch(key) else quote(key), encode(entries[key], indent))
        for key in sorted(entries)
    ]
    lines = []
    for multiline, group in groupby(rows, key=lambda row: "\n" in row[1]):
        run = list(group)
        width = 0 if multiline else max(len(name) for name, _ in run)
        lines += [f"{indent}{name:{width or 1}} = {text}\n" for name, text in run]
    return "".join(lines)
