"""The values of numbers and of quoted text."""

import re
import unicodedata
from fractions import Fraction

from tfk8s_doctor.model.errors import InputError, TooLargeError
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.span import Span

LONGEST_NUMBER = 1000  # characters
LARGEST_EXPONENT = 1000

_ESCAPE = lazy_pattern(r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)|\$\$\{|%%\{")
_MEANINGS = {
    "\\n": "\n",
    "\\r": "\r",
    "\\t": "\t",
    '\\"': '"',
    "\\\\": "\\",
    "$${": "${",
    "%%{": "%{",
}


def number_value(text: str, span: Span) -> int | Fraction:
    if len(text) > LONGEST_NUMBER:
        raise TooLargeError(f"this number is longer than {LONGEST_NUMBER} characters", span)
    if text.isdigit():
        return int(text)
    if abs(int(text.lower().partition("e")[2] or 0)) > LARGEST_EXPONENT:
        raise TooLargeError(f"the exponent of this number is beyond {LARGEST_EXPONENT}", span)
    value = Fraction(text)
    return value.numerator if value.denominator == 1 else value


def normalized(text: str) -> str:
    """Terraform holds every string in normal form C."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def unescaped(text: str, span: Span) -> str:
    """The meaning of text from between quotes, which lies on one line."""

    def meaning(match: re.Match[str]) -> str:
        escape = match[0]
        if escape in _MEANINGS:
            return _MEANINGS[escape]
        code = int(escape[2:], 16) if len(escape) > 2 else -1
        if 0 <= code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
            return chr(code)
        start, end = span.column + match.start(), span.column + match.end()
        raise InputError(
            "this is not a valid escape; write \\\\ for a backslash",
            span._replace(column=start, end_column=end),
        )

    return _ESCAPE.sub(meaning, text)
