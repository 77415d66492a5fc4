"""The functions that Kubernetes adds to CEL, as far as CRDs commonly use them."""

from __future__ import annotations

import ipaddress
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

import re2
from celpy.celtypes import BoolType, IntType, ListType, StringType

LONGEST_VALUE = 1 << 20


class GiveUp(BaseException):
    """Ends an evaluation. The library would turn an `Exception` into a value, and go on."""


class UnorderedList(ListType):
    """A list of the type set or map. On the left of ==, it equals its items in any order."""

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, list):
            raise GiveUp
        return len(self) == len(other) and all(item in other for item in self)

    def __ne__(self, other: Any) -> bool:
        return not self == other


def _string(value: Any) -> StringType:
    if isinstance(value, (bool, BoolType)):
        return StringType("true" if value else "false")
    if not isinstance(value, (str, int)):  # Go spells numbers and times in its own way
        raise GiveUp
    return StringType(value if isinstance(value, str) else str(int(value)))


def _limited(length: int) -> None:
    if length > LONGEST_VALUE:
        raise GiveUp


def _add(one: Any, other: Any) -> Any:
    if isinstance(one, UnorderedList):  # a union or a merge
        raise GiveUp
    if isinstance(one, (str, bytes, list)) and isinstance(other, (str, bytes, list)):
        _limited(len(one) + len(other))
        return type(one)(one + other)  # type: ignore[operator, arg-type]
    return one + other


def _find_all(text: str, pattern: str) -> ListType:
    options = re2.Options()
    options.log_errors = False
    try:
        matches = re2.compile(str(pattern), options).finditer(str(text))
    except re2.error:
        raise GiveUp from None
    return ListType(StringType(match.group()) for match in matches)


def _split(text: str, separator: str, limit: int = -1) -> ListType:
    if not separator or limit == 0:
        raise GiveUp
    return ListType(map(StringType, text.split(separator, max(int(limit) - 1, -1))))


def _replace(text: str, old: str, new: str, limit: int = -1) -> StringType:
    _limited(text.count(old) * len(new))
    return StringType(text.replace(old, new, limit))


def _join(items: list[str], separator: str = "") -> StringType:
    _limited(sum(map(len, items)) + len(items) * len(separator))
    return StringType(separator.join(items))


def _substring(text: str, start: int, end: int | None = None) -> StringType:
    end = len(text) if end is None else end
    if not 0 <= start <= end <= len(text):
        raise GiveUp
    return StringType(str.__str__(text)[start:end])


def _ascii(change: Callable[[bytes], bytes]) -> Callable[[str], StringType]:
    return lambda text: StringType(change(text.encode()).decode())


def _is_ip(text: str) -> BoolType:
    try:
        address = ipaddress.ip_address(str(text))
    except ValueError:
        return BoolType(False)
    return BoolType("%" not in text and not getattr(address, "ipv4_mapped", None))


def _is_cidr(text: str) -> BoolType:
    address, _, bits = text.partition("/")
    is_length = bits.isascii() and bits.isdigit() and int(bits) <= (128 if ":" in address else 32)
    return BoolType(is_length and bool(_is_ip(address)))


FUNCTIONS: Mapping[str, Callable[..., Any]] = MappingProxyType(
    {
        "_+_": _add,
        "find": lambda text, pattern: next(iter(_find_all(text, pattern)), StringType("")),
        "findAll": _find_all,
        "indexOf": lambda text, part: IntType(text.find(part)),
        "isCIDR": _is_cidr,
        "isIP": _is_ip,
        "join": _join,
        "lastIndexOf": lambda text, part: IntType(text.rfind(part)),
        "lowerAscii": _ascii(bytes.lower),
        "matches": lambda text, pattern: BoolType(len(_find_all(text, pattern)) > 0),
        "replace": _replace,
        "split": _split,
        "string": _string,
        "substring": _substring,
        "trim": lambda text: StringType(text.strip()),
        "upperAscii": _ascii(bytes.upper),
    }
)
