"""Kubernetes quantities, and the one spelling in which the server returns each."""

from __future__ import annotations

import math
import re
from fractions import Fraction
from functools import lru_cache

from tfk8s_doctor.model.patterns import lazy_pattern

_SYNTAX = lazy_pattern(
    r"([+-]?)(\d{0,40})(?:\.(\d{0,40}))?(?:([KMGTPE]i)|([numkMGTPE]?)|[eE]([+-]?\d{1,2}))", re.ASCII
)
_LOOSE_SYNTAX = lazy_pattern(r"[+-]?[0-9]*(?:\.[0-9]*)?(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?")
_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_DECIMAL = ("n", "u", "m", "", "k", "M", "G", "T", "P", "E")  # from 10^-9, by thousands
_NANO = 10**9
_LARGEST = 2**63 - 1
_QUICK_DIGITS, _QUICK_BINARY_DIGITS = 18, 14


def may_be_quantity(text: str) -> bool:
    """False only for what the server is sure to refuse."""
    return bool(text.strip()) and _LOOSE_SYNTAX.fullmatch(text.strip()) is not None


def amount_of(text: str) -> Fraction | None:
    """None if it is no quantity."""
    found = _SYNTAX.fullmatch(text.strip(" "))
    if found is None or not (found[2] or found[3]):
        return None
    sign, whole, decimals, binary, decimal, exponent = found.groups()
    number = Fraction(f"{sign}{whole or 0}.{decimals or 0}")
    if binary:
        return number * (1 << 10 * _BINARY.index(binary))
    return number * Fraction(10) ** (int(exponent) if exponent else 3 * _DECIMAL.index(decimal) - 9)


@lru_cache(maxsize=4096)
def canonical(text: str, *, milli: bool = False) -> str | None:
    """None if it is no quantity. With `milli`, it is rounded up as in a list of resources."""
    found = _SYNTAX.fullmatch(text.strip(" "))
    if found is None or not (found[2] or found[3]):
        return None
    sign, whole, decimals, binary, decimal, exponent = found.groups()
    digits, places = (whole.lstrip("0") or "0") + (decimals or ""), len(decimals or "")
    if binary:
        amount = Fraction(int(digits) * 1024 ** _BINARY.index(binary), 10**places)
        amount = min(amount, Fraction(_LARGEST))
        fits = len(digits) + 3 * _BINARY.index(binary) <= _QUICK_BINARY_DIGITS
        looks_canonical = fits and not places and int(digits) % 8 != 0
    else:
        power = (int(exponent) if exponent else 3 * _DECIMAL.index(decimal) - 9) - places
        amount = int(digits) * Fraction(10) ** power
        looks_canonical = power % 3 == 0 and digits[0] != "0" and not digits.endswith("000")
    step = 10**6 if milli else 1
    nanos = math.ceil(amount * _NANO / step) * step
    if nanos == 0:
        return "0"
    # The server keeps the text of what passes its quick test, such as +1 and 1.250.
    if looks_canonical and nanos == amount * _NANO and len(digits) <= _QUICK_DIGITS:
        return found[0]
    minus = "-" if sign == "-" else ""
    if binary and nanos % _NANO == 0 and nanos >= 1024 * _NANO:
        return minus + _in_binary(nanos // _NANO)
    return minus + _in_decimal(nanos, scientific=bool(exponent))


def _in_binary(amount: int) -> str:
    position = 0
    while amount % 1024 == 0 and position < len(_BINARY) - 1:
        amount, position = amount // 1024, position + 1
    return f"{amount}{_BINARY[position]}"


def _in_decimal(nanos: int, *, scientific: bool) -> str:
    position = 0
    while nanos % 1000 == 0 and (scientific or position < len(_DECIMAL) - 1):
        nanos, position = nanos // 1000, position + 1
    if scientific:
        return f"{nanos}e{3 * position - 9}".removesuffix("e0")
    return f"{nanos}{_DECIMAL[position]}"
