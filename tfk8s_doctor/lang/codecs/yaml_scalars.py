"""What a YAML scalar means. Terraform and Kubernetes differ here, and both differ from PyYAML."""

import base64
import re
from datetime import datetime

from tfk8s_doctor.lang.numbers import parse_number
from tfk8s_doctor.lang.values import Numeric
from tfk8s_doctor.model.patterns import lazy_pattern

Scalar = str | bool | Numeric | None
TAG_PREFIX = "tag:yaml.org,2002:"


def _spellings(words: str) -> list[str]:
    return [form for word in words.split() for form in (word, word.title(), word.upper())]


_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(_spellings("y yes true on"), True),
    **dict.fromkeys(_spellings("n no false off"), False),
    **dict.fromkeys(["", "~", *_spellings("null")], None),
}
_NOT_A_NUMBER = (".nan", ".NaN", ".NAN")
_INFINITY = lazy_pattern(r"[-+]?\.(inf|Inf|INF)")
_TERRAFORM_RADIX = lazy_pattern(r"0o[0-7]+|0x[0-9a-fA-F]+")
_KUBERNETES_RADIX = lazy_pattern(r"[-+]?0([oO][0-7]+|[xX][0-9a-fA-F]+|[bB][01]+)")
_OLD_OCTAL = lazy_pattern(r"[-+]?0[0-7]{1,21}")
_TIMESTAMP = lazy_pattern(
    r"(\d{4})-(\d\d?)-(\d\d?)"
    r"(?:([Tt ])(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[-+]\d\d:\d\d)?)?",
    re.ASCII,
)
_NUMBER_STARTS = frozenset("+-.0123456789")


def terraform_scalar(text: str, tag: str | None, plain: bool) -> Scalar:
    """Raises ValueError, with a message that does not quote the text."""
    if tag is not None and not tag.startswith(TAG_PREFIX):
        raise ValueError("Terraform does not support this tag")
    name = tag.removeprefix(TAG_PREFIX) if tag else None
    if name == "binary":
        return text
    if name not in (None, "str", "bool", "int", "float", "null", "timestamp"):
        raise ValueError("Terraform does not support this tag")
    if not plain or name == "str":
        return text
    if name == "null":
        return None
    value = _terraform_plain(text)
    if name in ("bool", "int", "float") and isinstance(value, str):
        raise ValueError("this value does not fit its tag")
    return value


def kubernetes_scalar(text: str, tag: str | None, plain: bool) -> Scalar:
    name = tag.removeprefix(TAG_PREFIX) if tag else None
    if name == "binary":
        return base64.b64decode(text.encode()).decode(errors="replace")
    if name not in ("bool", "int", "float", "null") and (name or not plain):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in _NUMBER_STARTS:
        return text
    if text in _NOT_A_NUMBER or _INFINITY.fullmatch(text):
        raise ValueError("JSON has no such number")
    digits = text.replace("_", "")
    if _OLD_OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _KUBERNETES_RADIX.fullmatch(digits):
        return int(digits, 0) if abs(int(digits, 0)) < 2**64 else text
    amount = parse_number(digits)
    return text if amount is None or abs(int(amount)) > 2**1024 else amount


def _terraform_plain(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in _NUMBER_STARTS:
        return text
    if text in _NOT_A_NUMBER:
        raise ValueError("Terraform has no NaN")
    if _TERRAFORM_RADIX.fullmatch(text):
        if int(text, 0) >= 2**64:
            raise ValueError("this number is too large")
        return int(text, 0)
    amount = parse_number(text)
    return timestamp(text) or text if amount is None else amount


def timestamp(text: str) -> str | None:
    match = _TIMESTAMP.fullmatch(text)
    if not match or (match[4] in ("T", "t")) != bool(match[8]):
        return None
    year, month, day, hour, minute, second = (int(match[at] or 0) for at in (1, 2, 3, 5, 6, 7))
    try:
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    return moment.isoformat() + ("Z" if match[8] in (None, "+00:00", "-00:00") else match[8])
