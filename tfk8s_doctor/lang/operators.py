"""Arithmetic, comparison and logic."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction

from tfk8s_doctor.lang.convert import convert
from tfk8s_doctor.lang.equality import equal
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.types import BOOL, NUMBER, Type
from tfk8s_doctor.lang.values import (
    Bool,
    Null,
    Number,
    Numeric,
    Opaque,
    Value,
    marked,
    number,
    opaque_from,
    undecided,
)

_LARGEST_OPERAND_BITS = 100_000


def _remainder(left: Numeric, right: Numeric) -> Numeric:
    return left - right * math.trunc(Fraction(left) / right) if right else left


_ARITHMETIC: dict[str, Callable[[Numeric, Numeric], Numeric]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: Fraction(left) / right,
    "%": _remainder,
}
_COMPARISONS: dict[str, Callable[[Numeric, Numeric], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def required(value: Value, wanted: Type, role: str) -> Value:
    if isinstance(value, Null):
        raise EvalError(f"{role} must not be null")
    return convert(value, wanted)


def unary(symbol: str, operand: Value) -> Value:
    if symbol == "-":
        return binary("-", Number(0), operand)
    operand = required(operand, BOOL, "the operand of !")
    if isinstance(operand, Bool):
        return Bool(not operand.truth, sensitive=operand.sensitive)
    return undecided("!", operand, type=BOOL, not_null=True)


def binary(symbol: str, left: Value, right: Value) -> Value:
    if symbol == "==":
        return equal(left, right)
    if symbol == "!=":
        return unary("!", equal(left, right))
    left, right = (required(side, NUMBER, f"an operand of {symbol}") for side in (left, right))
    if not (isinstance(left, Number) and isinstance(right, Number)):
        result_type = BOOL if symbol in _COMPARISONS else NUMBER
        return undecided(symbol, left, right, type=result_type, not_null=True)
    sensitive = left.sensitive or right.sensitive
    if symbol in _COMPARISONS:
        return Bool(_COMPARISONS[symbol](left.number, right.number), sensitive=sensitive)
    # Terraform has infinities and rounds huge numbers; we have neither.
    if (symbol == "/" and right.number == 0) or _is_huge(left.number) or _is_huge(right.number):
        return opaque_from(symbol, left, right, type=NUMBER, not_null=True)
    return marked(number(_ARITHMETIC[symbol](left.number, right.number)), sensitive)


def logical(symbol: str, *operands: Callable[[], Value]) -> Value:
    """`&&` or `||`. A side that decides the result hides an unknown or an error on the other."""
    decisive = symbol == "||"
    sides: list[Value] = []
    errors: list[EvalError] = []
    for operand in operands:
        try:
            sides.append(required(operand(), BOOL, f"an operand of {symbol}"))
        except EvalError as error:
            errors.append(error)
    sensitive = any(side.sensitive for side in sides)
    if Bool(decisive) in sides:
        return Bool(decisive, sensitive=sensitive)
    if any(isinstance(side, Opaque) for side in sides):
        return opaque_from(symbol, *sides, type=BOOL, not_null=True)
    if all(isinstance(side, Bool) for side in sides):
        if errors:
            raise errors[0]
        return Bool(not decisive, sensitive=sensitive)
    return undecided(symbol, *sides, type=BOOL, not_null=True)


def _is_huge(amount: Numeric) -> bool:
    return (amount.numerator * amount.denominator).bit_length() > _LARGEST_OPERAND_BITS
