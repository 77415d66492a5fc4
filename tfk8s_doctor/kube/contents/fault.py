"""A field that the provider or the server refuses or changes."""

from __future__ import annotations

from typing import Literal, TypeAlias

from tfk8s_doctor.lang.values import Null, Opaque, Value, ValuePath
from tfk8s_doctor.model.address import IDENTIFIER, quote
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple

FaultKind: TypeAlias = Literal[
    "wrong-type",
    "no-terraform-type",  # the provider cannot build a type for the value
    "list-for-tuple",
    "crashes-provider",
    "refused-in-dry-run",
    "stray-field",
    "stray-computed-field",  # met only when the apply converts it again
    "dropped-field",
    "not-a-quantity",
    "not-base64",
    "rewritten",
    "retyped",  # it comes back with another Terraform type
    "set-without-schema",
    "never-settles",
    "unknown-collection",
    "unknown-string",  # this and the next two: where the provider must convert it
    "unknown-number",
    "unknown-bool",
    "unknown-untyped",
    "unknown-without-schema",
    "unknown-name-without-schema",
    "bad-computed-field",
    "null-manifest",
    "not-an-object",
    "list-of-objects",
    "missing-key",
    "bad-metadata",
    "bad-api-version-or-kind",
    "has-status",
    "missing-name",
    "missing-namespace",
    "stray-namespace",
    "perhaps-stray-namespace",  # it is opaque, and may be null
]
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


class Cure(NamedTuple):
    """The changes that leave the server with the object that it would have stored."""

    drop: Literal["if-literal", "always"] | None = None
    text: str | None = None  # the value as the server spells it
    computed_fields: tuple[str, ...] = ()  # all that the argument must then hold
    converter: str | None = None  # the function to wrap the value in


@fast_dataclass
class Fault:
    kind: FaultKind
    path: ValuePath
    value: Value  # the offending one; for a missing key, the object that lacks it
    message: str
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
