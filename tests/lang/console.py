"""What the recorder and the replay share: the inputs, and one way to spell a result."""

import json
import re
from pathlib import Path

from tfk8s_doctor.hcl.native import parse_expression
from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.evaluate import Evaluator
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    CollectionType,
    ObjectType,
    TupleType,
    list_of,
    map_of,
    object_of,
    set_of,
)
from tfk8s_doctor.lang.values import Map, Null, Opaque, Origin, Seq, String, Unknown

RECORD = Path(__file__).with_name("console.json")
ORIGIN = Origin("resource", "terraform_data.new.output", "is known only after apply")
UNKNOWN_TYPES = {
    "any": DYNAMIC,
    "string": STRING,
    "number": NUMBER,
    "bool": BOOL,
    "list": list_of(STRING),
    "set": set_of(STRING),
    "map": map_of(STRING),
    "object": object_of({"a": STRING, "b": NUMBER}),
    "tuple": TupleType((STRING, NUMBER)),
}
FILES = {
    "files/a.yaml": "kind: A\n---\nkind: B\n",
    "files/b.yml": "kind: C\r\n",
    "files/.hidden.yaml": "",
    "files/deep/er/c.yaml": "é",
    "files/hello.tpl": "Hello ${name}\n%{ for x in items ~}\n- ${x}\n%{ endfor ~}\n",
    "files/lone.tpl": "${name}",
}


class Inputs:
    """`var.string` and the like are unknown; `more` gives any other variable."""

    def __init__(self, **more):
        self._more = more

    def resolve(self, names, span):
        if names[1] in self._more:
            return self._more[names[1]], 2
        return Unknown((ORIGIN,), UNKNOWN_TYPES[names[1]]), 2


def write_files(folder, files=FILES):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def evaluate(expression, folder, **variables):
    evaluator = Evaluator(Inputs(**variables), Files(folder, [folder]))
    return evaluator.evaluate(parse_expression(expression, "main.tf"))


def outcome(expression, folder):
    """In the form of a recorded result, or "opaque"."""
    try:
        value = evaluate(expression, folder)
    except EvalError:
        return "error"
    shown = show(value)
    return "opaque" if "(opaque)" in shown else [shown, show_type(value.type)]


def show(value):
    if value.sensitive and not isinstance(value, Unknown):
        return "(sensitive)"
    match value:
        case Unknown():
            return "(unknown)"
        case Opaque():
            return "(opaque)"
        case Null():
            return "null"
        case String():
            return json.dumps(value.text)
        case Seq():
            return f"[{', '.join(map(show, value.items))}]"
        case Map():
            rows = (
                f"{json.dumps(key)} = {show(item)}" for key, item in sorted(value.entries.items())
            )
            return f"{{{', '.join(rows)}}}"
    return to_text(value)


def show_type(type):
    match type:
        case CollectionType():
            text = f"{type.kind}({show_type(type.element)})"
        case TupleType():
            text = f"tuple([{','.join(map(show_type, type.elements))}])"
        case ObjectType():
            rows = (f"{name}:{show_type(member)}" for name, member in type.attributes)
            text = f"object({{{','.join(rows)}}})"
        case _:
            text = type.kind
    return compact_type(text)


def compact_type(text):
    return re.sub(r",(?=[]})])", "", re.sub(r"\s+", "", text))
