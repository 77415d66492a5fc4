"""A rule's verdict on a part of a manifest, and the words for those parts."""

from __future__ import annotations

import re
from typing import Literal

from tfk8s_doctor.kube.contents.fault import Cure
from tfk8s_doctor.lang.values import Null, Opaque, Value, ValuePath
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.frozen import frozen

IDENTIFIER = re.compile(r"[^\W\d][\w-]*")
_TYPE_WORDS = {
    "string": "a string",
    "number": "a number",
    "bool": "a boolean",
    "list": "a list",
    "tuple": "a list",
    "set": "a set",
    "map": "a map",
    "object": "an object",
    "dynamic": "a value",
}


@frozen
class Problem:
    rule: str
    severity: Literal["error", "warning", "note"]
    phase: Literal["plan", "apply"]
    path: ValuePath
    value: Value  # the offending one; for a missing key, the object that lacks it
    message: str
    terraform_says: str  # empty where Terraform says nothing
    advice: str
    replacement: str | None = None  # HCL, ready to paste
    doubt: str | None = None
    cure: Cure | None = None


def path_text(path: ValuePath) -> str:
    """spec.containers[0].resources.limits["nvidia.com/gpu"]"""
    pieces = (
        f"[{step}]"
        if isinstance(step, int)
        else f".{step}"
        if IDENTIFIER.fullmatch(step)
        else f"[{quote(step)}]"
        for step in path
    )
    return "".join(pieces).removeprefix(".") or "the manifest"


def type_words(kind: str) -> str:
    return _TYPE_WORDS[kind]


def described(value: Value) -> str:
    """Its type alone, since its content may be a secret."""
    return "null" if isinstance(value, Null) else type_words(kind_of(value))


def is_set(value: Value) -> bool:
    return value.not_null if isinstance(value, Opaque) else not isinstance(value, Null)


def kind_of(value: Value) -> str:
    """The kind of its type, without building the type of all that it holds."""
    kind: str = getattr(value, "kind", None) or value.type.kind
    return kind
