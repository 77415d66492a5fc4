"""How a function is declared, and the handling of arguments that they all share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from typing import Any, Literal, TypeAlias, TypeVar

from tfk8s_doctor.lang.budget import Budget
from tfk8s_doctor.lang.convert import convert, type_name, unmarked
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.types import DYNAMIC, Type
from tfk8s_doctor.lang.values import (
    Map,
    Null,
    Number,
    Opaque,
    Origin,
    Seq,
    String,
    Unknown,
    Value,
    from_python,
    gaps,
    holds_sensitive,
    marked,
    opaque_from,
    to_python,
    undecided,
    unknown_from,
)
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.span import Span

LONGEST_RESULT = 64 * 1024 * 1024  # characters
MOST_ITEMS = 1_000_000

Gap: TypeAlias = Unknown | Opaque
_Compute = TypeVar("_Compute", bound=Callable[..., Any])


@fast_dataclass(slots=True)
class CallSite:
    span: Span
    files: Files
    render: Callable[[String, Mapping[str, Value]], Value]
    budget: Budget = field(default_factory=Budget)


class Uncomputable(Exception):
    """Terraform has a result and we do not. The message completes "name() ..."."""

    def __init__(self, message: str, *, steps: int = 0) -> None:
        super().__init__(message)
        self.steps = steps  # the work that was spent in vain


@fast_dataclass(slots=True)
class Function:
    name: str
    compute: Callable[..., Value]
    parameters: tuple[Type, ...]
    rest: Type | None = None  # of any further arguments
    returns: Type = DYNAMIC
    nullable: bool = False  # whether an argument may be null
    # The missing values that `compute` copes with. Any other leaves the result undecided.
    copes: Literal["none", "opaque", "all"] = "none"
    # What makes the result sensitive: any part of an argument, a whole argument, or `compute`.
    marks: Literal["deep", "shallow", "own"] = "deep"
    wants_site: bool = False  # as its first argument

    def call(self, written: Sequence[Value], site: CallSite) -> Value:
        arguments = self._converted(written)
        if self.marks == "deep":
            if sensitive := holds_sensitive(*arguments):
                arguments = [unmarked(argument) for argument in arguments]
        else:
            sensitive = self.marks == "shallow" and any(one.sensitive for one in arguments)
        missing = gaps(*arguments) if self.copes != "all" else ()
        if missing and (self.copes == "none" or any(isinstance(one, Unknown) for one in missing)):
            not_null = self.returns != DYNAMIC
            result: Value = undecided(self.name, *arguments, type=self.returns, not_null=not_null)
            return marked(result, sensitive)
        try:
            result = self.compute(site, *arguments) if self.wants_site else self.compute(*arguments)
        except Uncomputable as reason:
            site.budget.spend(reason.steps, site.span)
            if reason.steps:  # it ran out of time
                site.files.reader.spoil_trace()
            result = uncomputed(self.name, str(reason), arguments, site, self.returns)
        except EvalError as error:
            if sensitive and error.kind == "missing-file":
                raise EvalError("there is no file at that path", kind=error.kind) from None
            raise
        return marked(result, sensitive)

    def _converted(self, written: Sequence[Value]) -> list[Value]:
        fixed = len(self.parameters)
        if len(written) < fixed or (len(written) > fixed and self.rest is None):
            wanted = f"{'at least ' if self.rest else ''}{fixed} argument{'s' * (fixed != 1)}"
            raise EvalError(f"it takes {wanted}, not {len(written)}")
        arguments = []
        for position, argument in enumerate(written):
            if isinstance(argument, Null) and not self.nullable:
                raise EvalError(f"argument {position + 1} must not be null")
            wanted_type = self.parameters[position] if position < fixed else self.rest
            try:
                arguments.append(convert(argument, wanted_type or DYNAMIC))
            except EvalError as error:
                raise EvalError(f"argument {position + 1}: {error.message}") from None
        return arguments


FUNCTIONS: dict[str, Function] = {}


def function(name: str, *parameters: Type, **options: Any) -> Callable[[_Compute], _Compute]:
    """Declares a function from values to a value. The options are the fields of `Function`."""

    def declare(compute: _Compute) -> _Compute:
        FUNCTIONS[name] = Function(name, compute, parameters, **options)
        return compute

    return declare


def plain(
    name: str, *parameters: Type, returns: Type, rest: Type | None = None
) -> Callable[[_Compute], _Compute]:
    """Declares a function from Python data to Python data, which needs all of its input."""

    def declare(compute: _Compute) -> _Compute:
        def on_values(*arguments: Value) -> Value:
            data = (one.number if isinstance(one, Number) else to_python(one) for one in arguments)
            return convert(from_python(compute(*data)), returns)

        FUNCTIONS[name] = Function(name, on_values, parameters, rest, returns)
        return compute

    return declare


def uncomputed(
    name: str, reason: str, arguments: Sequence[Value], site: CallSite, type: Type = DYNAMIC
) -> Opaque:
    origin = Origin("function", f"{name}()", reason, site.span)
    return replace(opaque_from(name, *arguments, type=type), origins=(origin,))


def blocked(name: str, cause: Gap, *arguments: Value, type: Type = DYNAMIC) -> Gap:
    """The result where one missing value alone is in the way, whatever the arguments hold."""
    if isinstance(cause, Unknown):
        return Unknown(cause.origins, type, not_null=type != DYNAMIC)
    result = opaque_from(name, cause, *arguments, type=type, not_null=type != DYNAMIC)
    return replace(result, origins=cause.origins, sensitive=False)


def first_gap(*values: Value) -> Gap | None:
    """The values that are missing as a whole, as one: unknown if any is, else the first opaque."""
    unknowns = [value for value in values if isinstance(value, Unknown)]
    if unknowns:
        return unknown_from(*unknowns)
    return next((value for value in values if isinstance(value, Opaque)), None)


def untyped_unknown(*values: Value) -> bool:
    """Given such an argument, Terraform checks none of the others."""
    return any(isinstance(value, Unknown) and value.type == DYNAMIC for value in values)


def expect(value: Value, *kinds: str) -> None:
    """Fails unless the value is of one of these kinds, or may be for all we know."""
    kind = kind_of(value)
    if (
        kind in kinds
        or isinstance(value, Opaque)
        or (isinstance(value, Unknown) and value.presumed)
    ):
        return
    if isinstance(value, Seq) and not value.kind_certain and "list" in kinds:
        return
    if isinstance(value, Null) or kind != "dynamic":
        raise EvalError(f"it needs a {' or '.join(kinds)}, not this {type_name(value)}")


def kind_of(value: Value) -> str:
    """Unlike `value.type.kind`, it does not visit the items."""
    if isinstance(value, (Seq, Map)):
        return value.kind
    return value.type.kind


def whole(amount: object) -> int:
    if isinstance(amount, Number):
        amount = amount.number
    if not isinstance(amount, int) or abs(amount) >= 2**63:
        raise EvalError("it needs a whole number")
    return amount


def limit_length(length: int) -> None:
    if length > LONGEST_RESULT:
        raise Uncomputable(f"would give a string of more than {LONGEST_RESULT >> 20} MiB")


def limit_items(count: int) -> None:
    if count > MOST_ITEMS:
        raise Uncomputable(f"would give more than {MOST_ITEMS:,} items")
