"""Values: known, unknown to Terraform until apply, or opaque to us.

Unknown and opaque are per leaf, so a known collection may hold either. Only an unknown may
cause an error; an opaque value is one that Terraform has and we do not.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import field, replace
from fractions import Fraction
from typing import Any, Literal, TypeAlias, TypeVar

from tfk8s_doctor.lang.types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    CollectionType,
    MappingKind,
    SequenceKind,
    TupleType,
    Type,
    object_of,
)
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import LineMap, Span

Numeric: TypeAlias = int | Fraction
# What a budget has measured of a collection: its size, its depth, and whether it is plain, with
# nothing unknown, opaque or sensitive anywhere in it.
Extent: TypeAlias = tuple[int, int, bool]
OriginKind: TypeAlias = Literal[
    "resource",  # an attribute of a managed resource
    "data",  # a data source, deferred or read at plan
    "module",  # an output of a module that is not downloaded
    "variable",
    "function",  # timestamp() and the like, or one that we cannot compute
    "failure",  # an expression whose error is reported elsewhere
    "other",
]


class Origin(NamedTuple):
    """Why a value is unknown or opaque."""

    kind: OriginKind
    subject: str  # what users would write: random_id.suffix.hex, var.region, timestamp()
    reason: str  # completes "<subject> ...": "is known only after apply"
    span: Span | None = None
    # The instances whose apply makes an unknown known. Empty if no order of applies does.
    waits_for: tuple[Address, ...] = ()
    # False where Terraform may have the value after all, so findings are only warnings.
    certain: bool = True


@fast_dataclass(slots=True, kw_only=True, eq=False)
class _Marks:
    """What any value carries beside its content. None of it counts for equality."""

    sensitive: bool = field(default=False, compare=False)  # this value itself, not its items
    span: Span | None = field(default=None, compare=False, repr=False)  # where it was written


@fast_dataclass(slots=True)
class Null(_Marks):
    type: Type = field(default=DYNAMIC, compare=False)


@fast_dataclass(slots=True)
class String(_Marks):
    text: str
    lines: LineMap | None = field(default=None, compare=False, repr=False)

    @property
    def type(self) -> Type:
        return STRING

    def __hash__(self) -> int:
        return hash(self.text)  # names are looked up often


@fast_dataclass(slots=True)
class Number(_Marks):
    number: Numeric  # an int whenever it is whole

    @property
    def type(self) -> Type:
        return NUMBER


@fast_dataclass(slots=True)
class Bool(_Marks):
    truth: bool

    @property
    def type(self) -> Type:
        return BOOL


@fast_dataclass(slots=True)
class Seq(_Marks):
    """A list, set or tuple. A set's items are distinct and in Terraform's order."""

    items: tuple[Value, ...]
    kind: SequenceKind = "tuple"
    element: Type = field(default=DYNAMIC, compare=False)
    # False if it was unified with something opaque, which may have made it a list or a set.
    kind_certain: bool = field(default=True, compare=False)
    extent: Extent | None = field(default=None, init=False, compare=False, repr=False)

    @property
    def type(self) -> Type:
        if self.kind == "tuple":
            return TupleType(tuple(item.type for item in self.items))
        return CollectionType(self.kind, self.element)


@fast_dataclass(slots=True)
class Map(_Marks):
    """A map or object. Entries are in any order; Terraform visits them sorted by key."""

    entries: Mapping[str, Value]
    kind: MappingKind = "object"
    element: Type = field(default=DYNAMIC, compare=False)
    extent: Extent | None = field(default=None, init=False, compare=False, repr=False)
    results: dict[Hashable, Any] | None = field(default=None, init=False, compare=False, repr=False)

    @property
    def type(self) -> Type:
        if self.kind == "object":
            return once_for(self, _object_type)
        return CollectionType("map", self.element)

    def __hash__(self) -> int:
        return hash(frozenset(self.entries.items()))


@fast_dataclass(slots=True, eq=False)
class Unknown(_Marks):
    """A value that Terraform lacks until apply."""

    origins: tuple[Origin, ...]
    type: Type = DYNAMIC
    not_null: bool = False
    prefix: str = ""  # how an unknown string is known to start
    # An unset attribute of a new resource, which may just as well be null. A test for null or a
    # default makes it opaque; any other use proves that it is not null, and clears this.
    presumed: bool = False
    # Terraform has no type for it either. Otherwise a dynamic `type` may be only our ignorance.
    untyped: bool = False
    # Types and attributes that `type` cannot express, for objects whose schema we lack.
    member: Callable[[str | int], Value] | None = field(default=None, repr=False)


@fast_dataclass(slots=True)
class Opaque(_Marks):
    """A value that Terraform has and we lack.

    Equal identities prove that two values are equal; different ones prove nothing.
    """

    identity: Hashable
    origins: tuple[Origin, ...] = field(compare=False)
    type: Type = field(default=DYNAMIC, compare=False)
    not_null: bool = field(default=False, compare=False)
    # A string of which we know some pieces. The opaque pieces have no parts of their own.
    parts: tuple[str | Opaque, ...] = field(default=(), compare=False)
    lines: LineMap | None = field(default=None, compare=False, repr=False)
    # An object that we know in part: a resource, a module, or a merge with something opaque.
    # It gives an attribute on demand, or None for one that it cannot tell.
    member: Callable[[str], Value | None] | None = field(default=None, compare=False, repr=False)


Value: TypeAlias = Null | String | Number | Bool | Seq | Map | Unknown | Opaque
AnyValue = TypeVar("AnyValue", bound=Value)
T = TypeVar("T")
ValuePath: TypeAlias = tuple[str | int, ...]

NULL = Null()
TRUE = Bool(True)
FALSE = Bool(False)


def _object_type(value: Map) -> Type:
    return object_of({key: item.type for key, item in value.entries.items()})


def number(amount: Numeric) -> Number:
    return Number(amount.numerator if amount.denominator == 1 else amount)


def marked(value: AnyValue, sensitive: bool = True) -> AnyValue:
    """The value, made sensitive if `sensitive` is true. It never removes the mark."""
    return replace(value, sensitive=True) if sensitive and not value.sensitive else value


def located(value: Value, span: Span) -> Value:
    """The same as `replace` with that span, which is slow for what every call and template does."""
    if type(value) is String:
        return String(value.text, value.lines, sensitive=value.sensitive, span=span)
    if type(value) is Map:
        return Map(value.entries, value.kind, value.element, sensitive=value.sensitive, span=span)
    return replace(value, span=span)


def once_for(value: Value, work: Callable[..., T], *arguments: object) -> T:
    """`work(value, *arguments)`, kept with the value, which roots and stages may share.

    An argument that is a tuple counts by its content, and any other by its identity.
    """
    if not isinstance(value, Map):
        return work(value, *arguments)
    if (results := value.results) is None:
        value.results = results = {}  # type: ignore[misc]
    key: Hashable = work
    if arguments:
        key = (work, *[one if isinstance(one, tuple) else id(one) for one in arguments])
    if key not in results:
        results[key] = work(value, *arguments), arguments  # kept alive, so that no id is reused
    result: T = results[key][0]
    return result


def walk(value: Value, path: ValuePath = ()) -> Iterator[tuple[ValuePath, Value]]:
    """The value and all that it holds, parents first."""
    yield path, value
    if isinstance(value, Map):
        for key, item in value.entries.items():
            yield from walk(item, (*path, key))
    elif isinstance(value, Seq):
        for position, item in enumerate(value.items):
            yield from walk(item, (*path, position))


def items_of(collection: Seq | Map) -> Collection[Value]:
    return collection.items if isinstance(collection, Seq) else collection.entries.values()


def unless_plain(collection: Seq | Map) -> Collection[Value]:
    """Its items, unless it is known that no gap and no secret is in them."""
    return () if collection.extent and collection.extent[2] else items_of(collection)


def gaps(*values: Value) -> list[Unknown | Opaque]:
    """The unknown and opaque values among these, at any depth."""
    found: list[Unknown | Opaque] = []
    for value in values:
        if isinstance(value, (Map, Seq)):
            found += gaps(*unless_plain(value))
        elif isinstance(value, (Unknown, Opaque)):
            found.append(value)
    return found


def holds_sensitive(*values: Value) -> bool:
    return any(
        value.sensitive or (isinstance(value, (Map, Seq)) and holds_sensitive(*unless_plain(value)))
        for value in values
    )


def origins_of(values: Iterable[Unknown | Opaque]) -> tuple[Origin, ...]:
    return tuple(dict.fromkeys(origin for value in values for origin in value.origins))


def unknown_from(
    *inputs: Value, type: Type = DYNAMIC, not_null: bool = False, prefix: str = ""
) -> Unknown:
    """The result of an operation whose inputs hold an unknown."""
    origins = origins_of(gap for gap in gaps(*inputs) if isinstance(gap, Unknown))
    return Unknown(origins, type, not_null, prefix, sensitive=holds_sensitive(*inputs))


def untyped_from(*inputs: Value) -> Unknown:
    """The result of `try`, a decoder or a `for` that an unknown keeps from running."""
    return replace(unknown_from(*inputs), untyped=True)


def opaque_from(
    operation: str, *inputs: Value, type: Type = DYNAMIC, not_null: bool = False
) -> Opaque:
    """The result of an operation that we cannot compute. Equal inputs give equal results."""
    return Opaque(
        Derivation(operation, inputs),
        origins_of(gaps(*inputs)),
        type,
        not_null,
        sensitive=holds_sensitive(*inputs),
    )


def undecided(
    operation: str, *inputs: Value, type: Type = DYNAMIC, not_null: bool = False
) -> Unknown | Opaque:
    """The result of an operation that needs all of its inputs, of which some are missing."""
    if any(isinstance(gap, Unknown) for gap in gaps(*inputs)):
        return unknown_from(*inputs, type=type, not_null=not_null)
    return opaque_from(operation, *inputs, type=type, not_null=not_null)


class Derivation:
    """The identity of a computed opaque value. Chains of them are long, so the hash is kept."""

    __slots__ = ("_equal_to", "_hash", "inputs", "operation")

    def __init__(self, operation: str, inputs: tuple[Value | str, ...]) -> None:
        self.operation = operation
        self.inputs = inputs
        self._hash = hash((operation, inputs))
        self._equal_to: Derivation | None = None

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Derivation) or self._hash != other._hash:
            return False
        # Equals are remembered, or chains that use each link twice would take exponential time.
        mine, theirs = self._representative(), other._representative()
        if mine is theirs:
            return True
        if equal := (self.operation, self.inputs) == (other.operation, other.inputs):
            theirs._equal_to = mine
        return equal

    def _representative(self) -> Derivation:
        found = self
        while found._equal_to is not None:
            found = found._equal_to
        if found is not self:
            self._equal_to = found
        return found


def joined(
    pieces: Iterable[str | Opaque], *, sensitive: bool = False, lines: LineMap | None = None
) -> String | Opaque:
    """A string made of known and opaque pieces."""
    parts: list[str | Opaque] = []
    for piece in pieces:
        sensitive = sensitive or (isinstance(piece, Opaque) and piece.sensitive)
        for part in piece.parts if isinstance(piece, Opaque) and piece.parts else (piece,):
            if isinstance(part, str) and parts and isinstance(parts[-1], str):
                parts[-1] += part
            elif part != "":
                parts.append(part)
    missing = [part for part in parts if isinstance(part, Opaque)]
    if not missing:
        return String(str(parts[0]) if parts else "", lines, sensitive=sensitive)
    if len(parts) == 1:
        return replace(missing[0], type=STRING, not_null=True, sensitive=sensitive)
    identity = Derivation("join", tuple(parts))
    origins = origins_of(missing)
    return Opaque(identity, origins, STRING, True, tuple(parts), lines, sensitive=sensitive)


def from_python(data: object) -> Value:
    """A value from JSON-like data."""
    match data:
        case None:
            return NULL
        case bool():
            return Bool(data)
        case str():
            return String(data)
        case int() | Fraction():
            return number(data)
        case float():
            return number(Fraction(repr(data)))
        case list() | tuple():
            return Seq(tuple(from_python(item) for item in data))
        case dict():
            return Map({str(key): from_python(item) for key, item in data.items()})
    raise TypeError(f"no Terraform value for {type(data).__name__}")


def to_python(value: Value) -> Any:
    """JSON-like data. Unknown and opaque values stay in it as they are."""
    match value:
        case Null():
            return None
        case String():
            return value.text
        case Bool():
            return value.truth
        case Number():
            return value.number if isinstance(value.number, int) else float(value.number)
        case Seq():
            return [to_python(item) for item in value.items]
        case Map():
            return {key: to_python(item) for key, item in value.entries.items()}
    return value
