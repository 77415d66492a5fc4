"""The `==` operator, which can often decide although a side is unknown or opaque."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from tfk8s_doctor.lang.types import BOOL, DYNAMIC
from tfk8s_doctor.lang.values import (
    Bool,
    Map,
    Null,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    holds_sensitive,
    opaque_from,
    unknown_from,
)

_Verdict: TypeAlias = bool | Literal["unknown", "opaque"]


def equal(left: Value, right: Value) -> Value:
    verdict = _compare(left, right)
    if verdict == "unknown":
        return unknown_from(left, right, type=BOOL, not_null=True)
    if verdict == "opaque":
        return opaque_from("==", left, right, type=BOOL, not_null=True)
    if isinstance(left, Null) or isinstance(right, Null):  # as from OpenTofu 1.12
        return Bool(verdict, sensitive=left.sensitive or right.sensitive)
    return Bool(verdict, sensitive=holds_sensitive(left, right))


def _compare(left: Value, right: Value) -> _Verdict:
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Unknown):
            return _compare_unknown(one, other)
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Opaque):
            return _compare_opaque(one, other)
    if isinstance(left, Seq) and isinstance(right, Seq):
        return _compare_sequences(left, right)
    if isinstance(left, Map) and isinstance(right, Map):
        if left.kind != right.kind or left.entries.keys() != right.entries.keys():
            return False
        return _all(_compare(item, right.entries[key]) for key, item in left.entries.items())
    return left == right


def _compare_sequences(left: Seq, right: Seq) -> _Verdict:
    if left.kind != right.kind:
        return False if left.kind_certain and right.kind_certain else "opaque"
    if left.kind == "set":
        # Items that we cannot see may coincide, or sort anywhere.
        kinds = {type(item) for item in left.items + right.items}
        if left.items and right.items and kinds & {Unknown, Opaque}:
            return "unknown" if Unknown in kinds else "opaque"
    if len(left.items) != len(right.items):
        return False
    return _all(map(_compare, left.items, right.items))


def _compare_unknown(unknown: Unknown, other: Value) -> _Verdict:
    if isinstance(other, Null) and unknown.not_null:
        return False
    if isinstance(other, String) and not other.text.startswith(unknown.prefix):
        return False
    if unknown.presumed and other in (Null(), String("")):
        return "opaque"
    if isinstance(other, Opaque) and (unknown.prefix or unknown.not_null or unknown.presumed):
        return "opaque"
    known_types = DYNAMIC not in (unknown.type, other.type)
    if known_types and not isinstance(other, (Null, Unknown, Opaque)):
        return "unknown" if unknown.type.kind == other.type.kind else False
    return "unknown"


def _compare_opaque(opaque: Opaque, other: Value) -> _Verdict:
    if opaque == other:
        return True
    if isinstance(other, Null) and opaque.not_null:
        return False
    known_pieces = (part for part in opaque.parts if isinstance(part, str))
    if isinstance(other, String) and not all(piece in other.text for piece in known_pieces):
        return False
    return "opaque"


def _all(verdicts: Iterable[_Verdict]) -> _Verdict:
    seen = set(verdicts)
    if False in seen:
        return False
    # An opaque pair may differ, which would decide it in spite of the unknown.
    return "opaque" if "opaque" in seen else "unknown" if "unknown" in seen else True
