"""Numbers to and from text, as Terraform's 512-bit floats would have them."""

from decimal import Context, Decimal
from fractions import Fraction

from tfk8s_doctor.lang.values import Numeric
from tfk8s_doctor.model.patterns import lazy_pattern

LONGEST_NUMBER = 4000  # digits, whether written out or implied by an exponent
_PRECISION_BITS = 512
_DIGITS_THAT_MAY_SUFFICE = range(150, 158)
_DECIMAL = lazy_pattern(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE]([-+]?[0-9]{1,9}))?")


def is_decimal(text: str) -> bool:
    return _DECIMAL.fullmatch(text) is not None


def parse_number(text: str) -> Numeric | None:
    """None if the text is no number, or one too large for us."""
    match = _DECIMAL.fullmatch(text)
    if not match or len(text) + abs(int(match[1] or 0)) > LONGEST_NUMBER:
        return None
    if text.isdigit():
        return int(text)
    amount = Fraction(text)
    return amount.numerator if amount.denominator == 1 else amount


def number_text(amount: Numeric) -> str:
    """The shortest decimal that Terraform would read back as the same number."""
    if amount.denominator == 1 and amount.numerator.bit_length() <= _PRECISION_BITS:
        return str(amount.numerator)
    stored = as_stored(Fraction(amount))
    for digits in _DIGITS_THAT_MAY_SUFFICE:
        context = Context(prec=digits)
        decimal = context.divide(Decimal(stored.numerator), Decimal(stored.denominator))
        if as_stored(Fraction(decimal)) == stored:
            break
    return f"{context.normalize(decimal):f}"


def as_stored(amount: Fraction) -> Fraction:
    """The nearest number that Terraform can hold."""
    size = amount.numerator.bit_length() - amount.denominator.bit_length()
    if abs(amount) >= Fraction(2) ** size:
        size += 1
    unit = Fraction(2) ** (size - _PRECISION_BITS)
    return round(amount / unit) * unit
