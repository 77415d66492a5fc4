"""Bounds on the work of evaluation, which a few lines can make exponential.

Work is counted, not timed, so that a root is refused on every machine or on none.
"""

from tfk8s_doctor.lang.types import Primitive, Type
from tfk8s_doctor.lang.unify import member_types
from tfk8s_doctor.lang.values import (
    AnyValue,
    Bool,
    Extent,
    Map,
    Null,
    Number,
    Opaque,
    Seq,
    String,
    Value,
    items_of,
)
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span

LARGEST_VALUE = 2_000_000  # items at any depth; a shared part counts each time
DEEPEST_VALUE = 256
MOST_TURNS = 500_000  # of one `for`, with those inside it
# Nested loops that are on course for this many turns are refused without waiting for them.
MOST_TURNS_FORESEEN = 100_000_000
LONGEST_REFERENCE_CHAIN = 400
MOST_EXPRESSIONS = 1_000_000  # evaluated in one plan
MOST_STEPS = 5_000_000  # in one plan
CHARACTERS_PER_ITEM = 64
_VISITS_PER_STEP = 8  # looking at an item is that much cheaper than making one


class LimitError(InputError):
    """It ends the check of the root. Terraform would go on, so `try` does not catch it."""


class Budget:
    """A step is an item made or looked at, which costs much less than an expression."""

    __slots__ = ("_loops", "_suspended", "_turns", "expressions", "steps")

    def __init__(self) -> None:
        self.expressions = self.steps = 0
        self._turns = 0
        self._loops: list[int] = []  # for each open one, its length times those around it
        self._suspended: list[tuple[list[int], int]] = []  # those two, for each open reference

    def spend(self, steps: int, span: Span) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            raise LimitError(f"this root takes more than {MOST_STEPS:,} steps to evaluate", span)

    def evaluating(self, span: Span, count: int = 1) -> None:
        self.expressions += count
        if self.expressions > MOST_EXPRESSIONS:
            message = f"this root evaluates more than {MOST_EXPRESSIONS:,} expressions"
            raise LimitError(message, span)

    def made(self, value: AnyValue, span: Span) -> AnyValue:
        """Pays for the parts of a value that are new."""
        if isinstance(value, (Seq, Map)):
            (size, depth, _), steps = value.extent or self._measure(value), 0
        else:
            size, depth, _ = self._extent(value)
            steps = size
        if size > LARGEST_VALUE:
            raise LimitError(f"this value holds more than {LARGEST_VALUE:,} items", span)
        if depth > DEEPEST_VALUE:
            raise LimitError(f"this value is nested more than {DEEPEST_VALUE} deep", span)
        if steps or self.steps > MOST_STEPS:
            self.spend(steps, span)
        return value

    def visit(self, span: Span, *values: Value | None) -> None:
        """Pays for an operation that goes through all of these."""
        total = 0
        for value in values:
            if value is not None:
                total += self._extent(value)[0]
        self.spend(total // _VISITS_PER_STEP, span)

    def size(self, value: Value) -> int:
        return self._extent(value)[0]

    def enter_loop(self, turns: int, span: Span) -> None:
        self._turns = turns + (self._turns if self._loops else 0)
        foreseen = turns * (self._loops[-1] if self._loops else 1)
        if self._turns > MOST_TURNS or foreseen > MOST_TURNS_FORESEEN:
            message = f"this loop and those around it make more than {MOST_TURNS:,} turns"
            raise LimitError(message, span)
        self.evaluating(span, turns)
        self._loops.append(foreseen)

    def leave_loop(self) -> None:
        self._loops.pop()

    def enter_reference(self, span: Span) -> None:
        if len(self._suspended) >= LONGEST_REFERENCE_CHAIN:
            message = f"this ends a chain of more than {LONGEST_REFERENCE_CHAIN} references"
            raise LimitError(message, span)
        # What it names is worked out once, however many turns the loops around it make.
        self._suspended.append((self._loops, self._turns))
        self._loops = []

    def leave_reference(self) -> None:
        self._loops, self._turns = self._suspended.pop()

    def _extent(self, value: Value) -> Extent:
        """A collection keeps it, so a shared one is measured once."""
        if isinstance(value, String):
            return 1 + len(value.text) // CHARACTERS_PER_ITEM, 0, True
        if isinstance(value, (Seq, Map)):
            return value.extent or self._measure(value)
        if isinstance(value, (Number, Bool)):
            return 1, 0, True
        if isinstance(value, Opaque) and value.parts:
            known = sum(len(part) for part in value.parts if isinstance(part, str))
            return len(value.parts) * _VISITS_PER_STEP + known // CHARACTERS_PER_ITEM, 0, False
        return *_extent_of_type(value.type), isinstance(value, Null)

    def _measure(self, collection: Seq | Map) -> Extent:
        items = items_of(collection)
        size, depth, is_plain = 1, 0, True
        for item in items:
            if type(item) is String and not item.sensitive:  # by far the commonest
                size += 1 + len(item.text) // CHARACTERS_PER_ITEM
                continue
            measured = item.extent if type(item) is Map else None
            item_size, item_depth, holds_plain = measured or self._extent(item)
            if item.sensitive or not holds_plain:
                is_plain = False
            size += item_size
            if item_depth > depth:
                depth = item_depth
        if isinstance(collection, Map):
            size += len("".join(collection.entries)) // CHARACTERS_PER_ITEM
        if not items:
            size, depth = _extent_of_type(collection.element)
        self.steps += len(items)
        # Only mypy takes it to be frozen, and `object.__setattr__` is slow.
        collection.extent = extent = size, depth + 1, is_plain  # type: ignore[misc]
        return extent


def _extent_of_type(container: Type) -> tuple[int, int]:
    """A missing or empty value can double too, in the type that it stands for."""
    if isinstance(container, Primitive):
        return 1, 0
    members = member_types(container)
    distinct = {id(member): member for member in members}
    extents = {key: _extent_of_type(member) for key, member in distinct.items()}
    size = 1 + sum(extents[id(member)][0] for member in members)
    return size, 1 + max((depth for _, depth in extents.values()), default=0)
