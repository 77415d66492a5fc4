"""`format` and `formatlist`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Context, Decimal
from fractions import Fraction

from tfk8s_doctor.lang.codecs import json
from tfk8s_doctor.lang.convert import convert, to_text
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import (
    Uncomputable,
    blocked,
    first_gap,
    function,
    kind_of,
    limit_length,
)
from tfk8s_doctor.lang.functions.sequences import hidden_length
from tfk8s_doctor.lang.functions.text import changed, edited_lines, graphemes
from tfk8s_doctor.lang.numbers import as_stored, number_text
from tfk8s_doctor.lang.templates import safe_prefix
from tfk8s_doctor.lang.types import BOOL, DYNAMIC, NUMBER, STRING, list_of
from tfk8s_doctor.lang.values import (
    Bool,
    Null,
    Number,
    Numeric,
    Opaque,
    Seq,
    String,
    Unknown,
    Value,
    gaps,
    joined,
    unknown_from,
)

WIDEST_FIELD = 100_000
_VERB = re.compile(
    r"%(?:%|(?P<flags>[-+ #0]*)(?P<width>[1-9][0-9]{0,17})?(?:\.(?P<precision>[0-9]{0,18}))?"
    r"(?:\[(?P<index>[1-9][0-9]{0,17})\])?(?P<verb>[a-zA-Z])?)"
)
_VERB_TYPES = {
    "v": DYNAMIC,
    "t": BOOL,
    **dict.fromkeys("sq", STRING),
    **dict.fromkeys("bdoxXeEfgG", NUMBER),
}


@function("format", STRING, rest=DYNAMIC, nullable=True, copes="all")
def format_(layout: Value, *arguments: Value) -> Value:
    if isinstance(layout, Null):
        raise EvalError("the format must not be null")
    gap = first_gap(*gaps(layout, *arguments))
    if isinstance(gap, Unknown):
        prefix = layout.text.partition("%")[0] if isinstance(layout, String) else ""
        return unknown_from(gap, type=STRING, not_null=True, prefix=safe_prefix(prefix))
    if isinstance(layout, Opaque):
        return changed("format", layout, *arguments)
    assert isinstance(layout, String)
    parts: list[str | Opaque] = []
    end = position = used = size = 0
    for verb in _VERB.finditer(layout.text):
        parts.append(layout.text[end : verb.start()])
        end = verb.end()
        if verb[0] == "%%":
            parts.append("%")
            continue
        position = int(verb["index"] or position + 1)
        used = max(used, position)
        if position > len(arguments):
            raise EvalError("the format needs more arguments")
        parts.append(field := _field(verb, arguments[position - 1]))
        limit_length(size := size + (len(field) if isinstance(field, str) else 0))
    if used < len(arguments):
        raise EvalError("the format does not use all of the arguments")
    parts.append(layout.text[end:])
    return joined(parts, lines=edited_lines(layout, parts))


@function("formatlist", STRING, rest=DYNAMIC, nullable=True, copes="all")
def formatlist(layout: Value, *arguments: Value) -> Value:
    listed = [
        one
        for one in arguments
        if not isinstance(one, Null) and kind_of(one) in ("list", "set", "tuple", "dynamic")
    ]
    lengths = {len(one.items) for one in listed if isinstance(one, Seq) and not hidden_length(one)}
    if len(lengths) > 1 and not isinstance(layout, Unknown):
        raise EvalError("the lists must have the same length")
    if gap := first_gap(layout, *(hidden_length(one) or one for one in listed)):
        return blocked("formatlist", gap, layout, *arguments, type=list_of(STRING))
    rows = (
        [one.items[position] if isinstance(one, Seq) else one for one in arguments]
        for position in range(lengths.pop() if lengths else 1)
    )
    return Seq(tuple(_without_prefix(format_(layout, *row)) for row in rows), "list", STRING)


def _without_prefix(text: Value) -> Value:
    return replace(text, prefix="") if isinstance(text, Unknown) else text


def _field(verb: re.Match[str], argument: Value) -> str | Opaque:
    letter, flags, width = verb["verb"], verb["flags"], int(verb["width"] or 0)
    precision = None if verb["precision"] is None else int(verb["precision"] or 0)
    if letter not in _VERB_TYPES:
        raise EvalError("the format has a verb that is not valid")
    if max(width, precision or 0) > WIDEST_FIELD:
        raise Uncomputable(f"has a field wider than {WIDEST_FIELD:,}")
    if isinstance(argument, Null) and letter != "v":
        raise EvalError("only %v can format a null")
    value = convert(argument, _VERB_TYPES[letter])
    if gaps(value):
        bare = not (flags or width or precision is not None)
        if bare and isinstance(value, Opaque) and (letter in "sdt" or verb[0] == "%v"):
            return value
        return changed(f"format {verb[0]}", Opaque(value, gaps(value)[0].origins))
    if isinstance(value, Number) and letter != "v":
        return _number(value.number, letter, flags, width, precision)
    if isinstance(value, Bool) and letter == "t":
        return to_text(value)
    text = _general(value, flags) if letter == "v" else _string(value, letter, precision)
    padding = ("0" if "0" in flags else " ") * (width - len(graphemes(text)) if width else 0)
    return text + padding if "-" in flags else padding + text


def _string(value: Value, letter: str, precision: int | None) -> str:
    assert isinstance(value, String)
    text = "".join(graphemes(value.text)[:precision]) if precision else value.text
    return json.quote(text) if letter == "q" else text


def _general(value: Value, flags: str) -> str:
    if isinstance(value, String) and "#" not in flags:
        return value.text
    if isinstance(value, Number) and "#" not in flags:
        return "-" * (value.number < 0) + _float(value.number, "g", None)
    encoded = json.encode(value)
    assert isinstance(encoded, String)
    return encoded.text


def _number(amount: Numeric, letter: str, flags: str, width: int, precision: int | None) -> str:
    sign = "-" if amount < 0 else "+" if "+" in flags else " " if " " in flags else ""
    zero_padded = "0" in flags and "-" not in flags
    if letter in "eEfgG":
        digits = _float(amount, letter.lower(), precision)
        digits = digits.upper() if letter.isupper() else digits
        zero_padded = "0" in flags
    elif isinstance(amount, int):
        digits = number_text(abs(amount)) if letter == "d" else format(abs(amount), letter)
        if "#" in flags:
            sign += {"b": "0b", "o": "0", "x": "0x", "X": "0X"}.get(letter, "")
        if precision is not None:
            if precision == amount == 0:
                return ""
            digits, zero_padded = digits.zfill(precision), False
    else:
        raise EvalError(f"%{letter} needs a whole number")
    if zero_padded:
        return sign + digits.rjust(width - len(sign), "0")
    return (sign + digits).ljust(width) if "-" in flags else (sign + digits).rjust(width)


def _float(amount: Numeric, letter: str, precision: int | None) -> str:
    """The digits, without a sign."""
    amount = max(amount, -amount)
    decimal = Decimal(number_text(amount))
    if letter == "f":
        places = 6 if precision is None else precision
        scaled = Decimal(round(as_stored(Fraction(amount)) * 10**places)).as_tuple().digits
        return f"{Decimal((0, scaled, -places)):f}"
    if letter == "e":
        places = 6 if precision is None else precision
        rounded = Context(prec=places + 1).plus(decimal)
        return _scientific([*rounded.as_tuple().digits, *[0] * places][: places + 1], rounded)
    rounded = Context(prec=200 if precision is None else precision or 1).normalize(decimal)
    digits, exponent = rounded.as_tuple().digits, rounded.adjusted()
    threshold = 6 if precision is None else precision or 1
    if precision is not None and threshold > len(digits) > exponent:
        threshold = len(digits)
    return f"{rounded:f}" if -4 <= exponent < threshold else _scientific(digits, rounded)


def _scientific(digits: Sequence[int], amount: Decimal) -> str:
    fraction = "".join(map(str, digits[1:]))
    return (
        f"{digits[0]}{'.' if fraction else ''}{fraction}e{amount.adjusted() if amount else 0:+03}"
    )
