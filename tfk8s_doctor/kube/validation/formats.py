"""The string formats of a CRD's schema. Each test fails only what the server surely refuses."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable, Mapping

from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern

_BASE64 = lazy_pattern(r"(?:[A-Za-z0-9+/]{4}|(?!))*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_LEADING_ZEROS = lazy_pattern(r"(?<![\w])0+(?=\d)")
_DATE = r"\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])"


class Format(NamedTuple):
    noun: str
    fits: Callable[[str], object]


def is_base64(text: str) -> bool:
    return _BASE64.fullmatch(text.replace("\n", "").replace("\r", "")) is not None


def is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(_LEADING_ZEROS.sub("", text))
    except ValueError:
        return False
    return True


def network_of(text: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    if not text.partition("/")[2].isdigit():
        return None
    try:
        return ipaddress.ip_network(_LEADING_ZEROS.sub("", text), strict=False)
    except ValueError:
        return None


def _matching(pattern: str) -> Callable[[str], object]:
    return lambda text: re.match(pattern, text, re.IGNORECASE | re.DOTALL)


FORMATS: Mapping[str, Format] = {
    "byte": Format("base64", is_base64),
    "cidr": Format("a CIDR range such as 10.0.0.0/8", network_of),
    "date": Format("a date such as 2030-01-31", _matching(rf"{_DATE}\Z")),
    "date-time": Format(
        "a time such as 2030-01-31T12:00:00Z",
        _matching(rf"{_DATE}t\d\d:\d\d:\d\d(?:.\d+)?(?:z|[+-]\d\d:\d\d)"),
    ),
    "duration": Format('a duration such as "90s"', _matching(r"[+-]?0\Z|.*\d[.\s]*[a-zµμ]")),
    "email": Format("an e-mail address", lambda text: "@" in text),
    "hostname": Format("a host name", _matching(r"[^\s/:@]+\Z")),
    "ipv4": Format("an IPv4 address", lambda text: "." in text and is_address(text)),
    "ipv6": Format("an IPv6 address", lambda text: ":" in text and is_address(text)),
    "uri": Format("a URI", _matching(r"[a-z][a-z0-9+.-]*:|[/*]")),
    "uuid": Format("a UUID", _matching(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\Z")),
}
