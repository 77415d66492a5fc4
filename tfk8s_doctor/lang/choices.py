"""Expressions that choose between results: conditionals, `try` and `can`."""

from collections.abc import Sequence
from dataclasses import replace

from tfk8s_doctor.lang.convert import convert
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.types import DYNAMIC, Type
from tfk8s_doctor.lang.unify import unify
from tfk8s_doctor.lang.values import (
    Derivation,
    Map,
    Null,
    Number,
    Opaque,
    Seq,
    Unknown,
    Value,
    gaps,
    holds_sensitive,
    opaque_from,
    unknown_from,
    untyped_from,
)

_EITHER = "either"
_SOME_OF = "some of"


def taken_branch(taken: Value, other: Value | None) -> Value:
    """The result of a conditional, in the type that its two branches share."""
    if other is None or isinstance(other, Null):
        return taken
    if isinstance(taken, Seq) and not _kind_is_certain(other):
        return replace(taken, kind_certain=False)
    shared = _shared_type(taken, other)
    if shared in (DYNAMIC, taken.type):
        return taken
    try:
        return convert(taken, shared)
    except EvalError:
        return taken


def unknown_branch(condition: Unknown, one: Value | None, other: Value | None) -> Value:
    """The result of a conditional that Terraform cannot decide. None is a branch that fails."""
    if one is None or other is None:
        return unknown_from(condition)
    if one == other and isinstance(one, (Null, Number)):
        return one
    shared = _shared_type(one, other)
    not_null = _is_not_null(one) and _is_not_null(other)
    result = unknown_from(condition, type=shared, not_null=not_null)
    return replace(result, sensitive=holds_sensitive(condition, one, other))


def either(condition: Value, one: Value, other: Value) -> Value:
    """All that two values have in common, where Terraform knows which it is and we do not."""
    if one == other:
        return other if holds_sensitive(other) else one
    if isinstance(one, Unknown) and isinstance(other, Unknown):
        unknown = unknown_from(one, other, type=_shared_type(one, other))
        return replace(unknown, presumed=one.presumed or other.presumed)
    result = opaque_from(
        _EITHER,
        condition,
        one,
        other,
        type=_shared_type(one, other),
        not_null=_is_not_null(one) and _is_not_null(other),
    )
    result = replace(result, origins=opaque_from(_EITHER, condition).origins or result.origins)
    if not (isinstance(one, Map) and isinstance(other, Map)):
        return result
    if one.entries.keys() == other.entries.keys():
        shared = {
            key: either(condition, item, dig(other, key)) for key, item in one.entries.items()
        }
        return Map(shared, span=one.span, sensitive=one.sensitive or other.sensitive)

    def member(name: str) -> Value | None:
        in_both = name in one.entries and name in other.entries
        return either(condition, dig(one, name), dig(other, name)) if in_both else None

    return replace(result, member=member)


def some_of(candidates: Seq | Map, conditions: Sequence[Value]) -> Opaque:
    """The result of a `for` whose filter we cannot decide."""
    result = opaque_from(_SOME_OF, candidates, *conditions, not_null=True)
    return replace(result, origins=opaque_from(_SOME_OF, *conditions).origins)


def candidates_of(collection: Opaque) -> Seq | Map | None:
    """The items that an opaque collection may hold, where only a switch or a filter hides them."""
    identity = collection.identity
    if not isinstance(identity, Derivation):
        return None
    if identity.operation == _EITHER:
        options = [item for item in identity.inputs[1:] if item not in (Seq(()), Map({}))]
    elif identity.operation in (_SOME_OF, "toset", "tolist"):
        options = list(identity.inputs[:1])
    else:
        return None
    options = [item for item in options if not (isinstance(item, Seq) and not item.items)]
    if len(options) != 1:
        return None
    if isinstance(options[0], Opaque):
        return candidates_of(options[0])
    return options[0] if isinstance(options[0], (Seq, Map)) else None


def attempted(value: Value) -> Value:
    """What `try` makes of a result. One unknown anywhere in it makes all of it unknown."""
    unknowns = [gap for gap in gaps(value) if isinstance(gap, Unknown)]
    if any(not unknown.presumed for unknown in unknowns):
        return untyped_from(value)
    return opaque_from("try", value) if unknowns else value


def _shared_type(one: Value, other: Value) -> Type:
    types = [value.type for value in (one, other) if not isinstance(value, Null)]
    if not types or DYNAMIC in types:
        return DYNAMIC
    return types[0] if types[0] == types[-1] else unify(types) or DYNAMIC


def _is_not_null(value: Value) -> bool:
    return value.not_null if isinstance(value, (Unknown, Opaque)) else not isinstance(value, Null)


def _kind_is_certain(value: Value) -> bool:
    return value.kind_certain if isinstance(value, Seq) else value.type != DYNAMIC
