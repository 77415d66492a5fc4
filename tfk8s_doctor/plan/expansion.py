"""`count` and `for_each`: from one block to its instances."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from tfk8s_doctor.hcl.syntax import Attribute, Body, Expression
from tfk8s_doctor.lang.choices import candidates_of, either
from tfk8s_doctor.lang.convert import convert
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.loops import Bindings
from tfk8s_doctor.lang.traversal import Unexpanded
from tfk8s_doctor.lang.types import NUMBER, STRING
from tfk8s_doctor.lang.values import (
    FALSE,
    NULL,
    Bool,
    Derivation,
    Map,
    Number,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    gaps,
    opaque_from,
    origins_of,
    unknown_from,
)
from tfk8s_doctor.model.address import Address, Key
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple

MOST_INSTANCES_OF_A_BLOCK = 50_000
# The result of these is sensitive as a whole if an argument is.
_KEEP_THE_MARK = frozenset(
    "toset tomap tolist split compact distinct sort keys jsondecode yamldecode"
    " base64decode trimspace lower upper".split()
)


class Condition(NamedTuple):
    """An opaque `count` or `for_each` that decides whether an instance exists."""

    argument: Attribute
    value: Value

    def __str__(self) -> str:
        subjects = [origin.subject for origin in origins_of(gaps(self.value))]
        cause = f" depends on {subjects[0]}" if subjects else " cannot be worked out"
        return f"{self.argument.name}{cause}"

    def excludes(self, other: Condition) -> bool:
        """True for the likes of `count = var.x ? 1 : 0` and `count = var.x ? 0 : 1`."""
        mine, theirs = list(_requirements(self.value)), list(_requirements(other.value))
        return any(_contradict(one, two) for one in mine for two in theirs)


class Slot(NamedTuple):
    key: Key
    bindings: Bindings
    exact_key: bool = True  # False for the one instance that stands for keys we cannot list


@fast_dataclass
class Expansion:
    slots: tuple[Slot, ...]
    argument: Attribute | None = None
    value: Value | None = None
    condition: Condition | None = None
    fault: Literal["unknown", "tuple", "list", "sensitive"] | None = None

    def assemble(self, address: Address, instance: Callable[[Slot], Value]) -> Value:
        """What a reference to the whole block gives."""
        if self.argument is None:
            return instance(self.slots[0])
        if self.argument.name == "enabled":
            found = instance(self.slots[0]) if self.slots else NULL
            return (
                replace(found, not_null=False)
                if isinstance(found, Opaque) and self.condition
                else found
            )
        if self.condition is None and self.argument.name == "count":
            return Seq(tuple(map(instance, self.slots)))
        if self.condition is None:
            return Map({str(slot.key): instance(slot) for slot in self.slots})
        first = self.slots[0]
        counter = first.bindings.get("each") or first.bindings["count"]
        assert isinstance(counter, Map)
        key = counter.entries.get("key") or counter.entries["index"]
        by_key = {slot.key: slot for slot in self.slots if slot.exact_key}
        return Opaque(
            Unexpanded(str(address), key, instance(first)),
            origins_of(gap for gap in gaps(self.condition.value) if isinstance(gap, Opaque)),
            not_null=True,
            member=(lambda name: instance(by_key[name]) if name in by_key else None)
            if "each" in first.bindings and by_key
            else None,
        )


_SINGLE = Expansion((Slot(None, {}),))


def expand(body: Body, evaluate: Callable[[Expression], Value]) -> Expansion:
    if argument := body.attributes.get("count"):
        return _counted(argument, evaluate(argument.expression))
    if argument := body.attributes.get("for_each"):
        return _keyed(argument, evaluate(argument.expression))
    for lifecycle in body.blocks_of("lifecycle"):
        if argument := lifecycle.body.attributes.get("enabled"):  # OpenTofu 1.11
            return _switched(argument, evaluate(argument.expression))
    return _SINGLE


def _switched(argument: Attribute, value: Value) -> Expansion:
    if isinstance(value, (Bool, String)):
        return Expansion(
            () if value in (FALSE, String("false")) else _SINGLE.slots, argument, value
        )
    fault: Literal["unknown"] | None = "unknown" if isinstance(value, Unknown) else None
    condition = Condition(argument, either(value, Number(1), Number(0)))
    return Expansion(_SINGLE.slots, argument, value, condition, fault)


def _counted(argument: Attribute, value: Value) -> Expansion:
    def slot(index: int) -> Slot:
        return Slot(index, {"count": Map({"index": Number(index)})})

    try:
        count = convert(value, NUMBER)
    except EvalError:
        count = value
    if isinstance(count, Number):
        _refuse_too_many(int(count.number), argument)
        return Expansion(tuple(map(slot, range(int(count.number)))), argument, value)
    fault: Literal["unknown"] | None = "unknown" if isinstance(value, Unknown) else None
    return Expansion((slot(0),), argument, value, Condition(argument, value), fault)


def _keyed(argument: Attribute, value: Value) -> Expansion:
    if isinstance(value, Map) and not value.sensitive:
        return Expansion(_slots(value, argument), argument, value)
    stand_in = Expansion((_stand_in(value),), argument, value, Condition(argument, value))
    items = value.items if isinstance(value, Seq) else ()
    if _is_surely_sensitive(value):
        return replace(stand_in, fault="sensitive")
    if isinstance(value, Seq) and value.kind != "set" and value.kind_certain:
        return replace(stand_in, fault="list" if value.kind == "list" else "tuple")
    if isinstance(value, Unknown) or any(isinstance(item, Unknown) for item in items):
        return replace(stand_in, value=unknown_from(value), fault="unknown")
    if isinstance(value, Seq) and not gaps(value):
        return Expansion(_slots(value, argument), argument, value)
    candidates = candidates_of(value) if isinstance(value, Opaque) else value
    if isinstance(candidates, (Seq, Map)) and (slots := _slots(candidates, argument)):
        return replace(stand_in, slots=slots)
    return stand_in


def _is_surely_sensitive(value: Value) -> bool:
    """What we derive from an opaque value is marked if any input is, and Terraform's may not be."""
    if isinstance(value, Unknown) or not value.sensitive:
        return False
    return not isinstance(value, Opaque) or _keeps_marks(value)


def _keeps_marks(value: Value | str) -> bool:
    if not isinstance(value, Opaque):
        return not isinstance(value, (Seq, Map))  # the mark may be that of one item
    if isinstance(made := value.identity, Derivation):
        return made.operation in _KEEP_THE_MARK and all(map(_keeps_marks, made.inputs))
    return isinstance(made, (tuple, str))


def _slots(collection: Seq | Map, argument: Attribute) -> tuple[Slot, ...]:
    rows: list[tuple[Value, Value]]
    if isinstance(collection, Seq):
        rows = [(item, item) for item in dict.fromkeys(collection.items)]
    else:
        rows = [(String(key), collection.entries[key]) for key in sorted(collection.entries)]
    _refuse_too_many(len(rows), argument)
    slots = []
    for key, item in rows:
        # `keyed_opaquely` numbers the keys that it cannot see.
        if isinstance(key, String) and key.text[:1] == "?" and key.text[1:].isdigit():
            key = opaque_from("key", key, collection, type=STRING, not_null=True)
        text = key.text if isinstance(key, String) and not key.sensitive else None
        slots.append(Slot(text, {"each": Map({"key": key, "value": item})}, text is not None))
    return tuple(slots)


def _stand_in(collection: Value) -> Slot:
    key = opaque_from("each.key", collection, type=STRING, not_null=True)
    item = opaque_from("each.value", collection)
    return Slot(None, {"each": Map({"key": key, "value": item})}, exact_key=False)


def _refuse_too_many(count: int, argument: Attribute) -> None:
    if count > MOST_INSTANCES_OF_A_BLOCK:
        message = f"this makes more than {MOST_INSTANCES_OF_A_BLOCK:,} instances"
        raise InputError(message, argument.span)


def _derivation(value: object, operation: str) -> tuple[Value | str, ...]:
    identity = value.identity if isinstance(value, Opaque) else None
    matches = isinstance(identity, Derivation) and identity.operation == operation
    return identity.inputs if matches and isinstance(identity, Derivation) else ()


def _requirements(value: Value) -> Iterator[tuple[object, bool]]:
    """The tests, and their outcomes, without which there is no instance."""
    if inputs := _derivation(value, "either"):
        nothing = (Number(0), Map({}), Seq(()), Seq((), "set"))
        if inputs[1] in nothing or inputs[2] in nothing:
            yield from _implied(inputs[0], inputs[2] in nothing)


def _implied(test: object, outcome: bool) -> Iterator[tuple[object, bool]]:
    pending, seen = [(test, outcome)], set()
    while pending:
        if (requirement := pending.pop()) not in seen:
            seen.add(requirement)
            yield requirement
            test, outcome = requirement
            pending += [(operand, not outcome) for operand in _derivation(test, "!")]
            pending += [(side, outcome) for side in _derivation(test, "&&" if outcome else "||")]


def _contradict(one: tuple[object, bool], other: tuple[object, bool]) -> bool:
    if one[0] == other[0]:
        return one[1] != other[1]
    left, right = _derivation(one[0], "=="), _derivation(other[0], "==")
    if not (one[1] and other[1] and left and right and left[0] == right[0]):
        return False
    return isinstance(left[1], String) and isinstance(right[1], String) and left[1] != right[1]
