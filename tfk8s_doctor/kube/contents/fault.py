"""Something that the provider or the server does with a field, and its author did not mean."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from tfk8s_doctor.lang.values import Value, ValuePath
from tfk8s_doctor.model.frozen import frozen

FaultKind: TypeAlias = Literal[
    "wrong-type",
    "no-terraform-type",  # the provider cannot build a type for the value
    "list-for-tuple",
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
    "unknown-without-schema",
    "unknown-name-without-schema",
    "bad-computed-field",
]


class Cure(NamedTuple):
    """The changes that leave the server with the object that it would have stored."""

    drop: Literal["if-literal", "always"] | None = None
    text: str | None = None  # the value as the server spells it
    computed_fields: tuple[str, ...] = ()  # all that the argument must then hold


@frozen
class Fault:
    kind: FaultKind
    path: ValuePath
    value: Value
    message: str
    advice: str
    replacement: str | None = None  # HCL, ready to paste
    doubt: str | None = None
    cure: Cure | None = None
