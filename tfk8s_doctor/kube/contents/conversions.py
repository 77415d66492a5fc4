"""The provider's conversions between strings, numbers and booleans. They are Go's."""

from __future__ import annotations

import re
from decimal import Context, Decimal

from tfk8s_doctor.kube.contents.expected import Form
from tfk8s_doctor.lang.numbers import parse_number
from tfk8s_doctor.lang.values import Bool, Number, Numeric, String
from tfk8s_doctor.model.patterns import lazy_pattern

_TRUTHS = dict.fromkeys(("1", "t", "T", "true", "TRUE", "True"), True) | dict.fromkeys(
    ("0", "f", "F", "false", "FALSE", "False"), False
)
_EXOTIC_FLOAT = lazy_pattern(r"[+-]?(?:inf|infinity|0x[\da-f_.]+p[+-]?\d+)", re.IGNORECASE)
_SIGNIFICANT_DIGITS = 10


def converted(value: String | Number | Bool, form: Form) -> str | Numeric | bool | None:
    """What the provider sends, or None if it refuses the value."""
    match value, form:
        case String(text), "string":
            return text
        case String(text), "number":
            return 1 if _EXOTIC_FLOAT.fullmatch(text) else parse_number(text)
        case String(text), "bool":
            return _TRUTHS.get(text)
        case Number(amount), "number":
            return amount
        case Number(amount), "string":
            return number_as_text(amount)
        case Bool(truth), "bool":
            return truth
        case Bool(truth), "string":
            return str(truth).lower()
    return None


def number_as_text(amount: Numeric) -> str:
    """Go's %.10g, so 10737418240 becomes 1.073741824e+10."""
    context = Context(prec=_SIGNIFICANT_DIGITS)
    rounded = context.divide(Decimal(amount.numerator), Decimal(amount.denominator))
    rounded = context.normalize(rounded)
    power = rounded.adjusted()
    if -4 <= power < _SIGNIFICANT_DIGITS:
        return f"{rounded:f}"
    return f"{rounded.scaleb(-power):f}e{power:+03d}"
