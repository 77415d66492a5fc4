"""Functions on numbers."""

import math
import re
from collections.abc import Callable
from fractions import Fraction

from tfk8s_doctor.lang.convert import convert
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import (
    Uncomputable,
    blocked,
    expect,
    first_gap,
    function,
    plain,
    whole,
)
from tfk8s_doctor.lang.numbers import LONGEST_NUMBER
from tfk8s_doctor.lang.types import DYNAMIC, NUMBER
from tfk8s_doctor.lang.values import Number, Numeric, Seq, String, Value, gaps, number

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

plain("abs", NUMBER, returns=NUMBER)(abs)
plain("ceil", NUMBER, returns=NUMBER)(math.ceil)
plain("floor", NUMBER, returns=NUMBER)(math.floor)
plain("max", NUMBER, rest=NUMBER, returns=NUMBER)(lambda *amounts: max(amounts))
plain("min", NUMBER, rest=NUMBER, returns=NUMBER)(lambda *amounts: min(amounts))


@plain("signum", NUMBER, returns=NUMBER)
def signum(amount: Numeric) -> int:
    return (whole(amount) > 0) - (amount < 0)


@plain("pow", NUMBER, NUMBER, returns=NUMBER)
def pow_(base: Numeric, exponent: Numeric) -> Numeric:
    if base < 0 and exponent.denominator != 1:
        raise EvalError("the result is not a number")
    return _in_floats(lambda: math.pow(base, exponent))


@plain("log", NUMBER, NUMBER, returns=NUMBER)
def log(amount: Numeric, base: Numeric) -> Numeric:
    if amount < 0 or base < 0:
        raise EvalError("the result is not a number")
    return _in_floats(lambda: math.log(amount) / math.log(base))


def _in_floats(compute: Callable[[], float]) -> Numeric:
    try:
        return Fraction(repr(compute()))
    except (ArithmeticError, ValueError):
        raise Uncomputable("gives an infinite number") from None


@function("parseint", DYNAMIC, NUMBER, copes="all")
def parseint(text: Value, radix: Value) -> Value:
    expect(text, "string")
    if gap := first_gap(text, radix):
        result = DYNAMIC if text.type == DYNAMIC else NUMBER
        return blocked("parseint", gap, text, radix, type=result)
    assert isinstance(text, String)
    if not 2 <= (base := whole(radix)) <= len(_DIGITS):
        raise EvalError(f"the base must be between 2 and {len(_DIGITS)}")
    written = text.text.lower() if base <= 36 else text.text
    if not re.fullmatch(f"[-+]?[{_DIGITS[:base]}]+", written):
        raise EvalError(f"this is not a whole number in base {base}")
    if len(written) > LONGEST_NUMBER:
        raise Uncomputable("gives a number that is too large")
    amount = 0
    for digit in written.lstrip("+-"):
        amount = amount * base + _DIGITS.index(digit)
    return Number(-amount if written[0] == "-" else amount)


@function("sum", DYNAMIC, copes="all")
def sum_(amounts: Value) -> Value:
    if gap := first_gap(*gaps(amounts)):
        result = DYNAMIC if amounts.type == DYNAMIC else NUMBER
        return blocked("sum", gap, amounts, type=result)
    if not isinstance(amounts, Seq) or not amounts.items:
        raise EvalError("it needs a list or set that is not empty")
    terms = [convert(item, NUMBER) for item in amounts.items]
    if gaps(*terms):
        raise Uncomputable("gives a number that is too large")
    known = [term.number for term in terms if isinstance(term, Number)]
    if len(known) != len(terms):
        raise EvalError("a null cannot be added")
    return number(sum(known))
