"""Finds secrets inside a plain string: in an address, an assignment or a header."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from typing import TypeAlias

from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.secrecy import KeyContext, looks_secret

Stretch: TypeAlias = tuple[int, int]

# These are compiled on first use, which a clean run never makes.
_IN_ADDRESS = (
    r"""://[^/\s:@"]*+:([^/\s"]+)@|://([\w-]{20,}+)@|(?<![\w.-])[\w.-]++:([^\s:"]+)@tcp\("""
)
_IN_QUERY = r"""(?i)[?&](?:[\w-]*signature|sig|key)=([^\s&"']+)"""
_IN_HEADER = r"\b(?:Bearer|Basic) +(?![a-z]+\b)([\w.~+/=-]{8,})"
_PRIVATE_KEY = r"(?s)PRIVATE KEY-----(.+?)(?:-----END|\Z)"
_TIGHT_NAME = r"(?<![\w.-])([\w.-]++)=(?!=)"
_LOOSE_NAME = (
    r"""(?<![\w.-])([\w.-]++)(?:\\?["']?(?:[ \t]*+=(?!=)|:(?=[ \t"'\\]))|(?= [^\s=-]))[ \t]*+"""
)
_QUOTED = r'''"((?:[^"\\\n]|\\.|(?!))*+)"|'([^'\n]*+)'|\\"([^"\n]*?)\\"'''
_WORD, _REST_OF_LINE = r"""([^\s&"']+)""", r"(\S.*)"
_NO_SECRET = r"(?i:true|false|null|~|)|\$\(\w+\)|\$[A-Z_]+|\$\{[^{}]*\}|\.\.\."
_COMMON = r"(?s).{0,5}|[A-Za-z][a-z_-]{0,13}"


def is_common(secret: str) -> bool:
    """Such as "admin" or "namespace", which are also words of ordinary code and prose."""
    return re.fullmatch(_COMMON, secret) is not None


def says_nothing(text: str) -> bool:
    """A switch, or a reference to a value that is kept elsewhere."""
    return re.fullmatch(_NO_SECRET, text) is not None


def spellings(secret: str) -> set[str]:
    """As HCL, JSON, Go and base64 write it."""
    encoded = base64.b64encode(secret.encode(errors="replace")).decode()
    quoted = (quote(secret), json.dumps(secret), json.dumps(secret, ensure_ascii=False))
    return {secret, encoded, secret.replace("'", "\\'"), *(text[1:-1] for text in quoted)}


def secrets_in_prose(text: str) -> Iterator[Stretch]:
    """A message has `field: reason` in it, so here only `NAME=value` counts as an assignment."""
    yield from _by_form(text)
    if "=" in text:
        yield from _assigned(text, _TIGHT_NAME, is_prose=True)


def secrets_in_string(text: str) -> Iterator[Stretch]:
    """A value or a comment, which may be a command, a script or a settings file."""
    yield from _by_form(text)
    if "=" in text or ":" in text or "--" in text:
        yield from _assigned(text, _LOOSE_NAME, is_prose=False)


def _by_form(text: str) -> Iterator[Stretch]:
    hints = {_IN_ADDRESS: "@", _IN_QUERY: "?", _IN_HEADER: "B", _PRIVATE_KEY: "PRIVATE KEY"}
    for pattern, hint in hints.items():
        for found in re.finditer(pattern, text) if hint in text else ():
            if not says_nothing(found[found.lastindex or 0]):
                yield found.span(found.lastindex or 0)


def _assigned(text: str, pattern: str, *, is_prose: bool) -> Iterator[Stretch]:
    done = 0
    for name in re.finditer(pattern, text):
        if not looks_secret(name[1]) or name.start() < done or not KeyContext(name[1]).is_secret:
            continue
        sign = name[0][len(name[1]) :]
        if sign.isspace() and not name[1].startswith("--"):
            continue
        # Among other words, as in a command or a query, a value ends with its word.
        starts_line = not text[max(0, name.start() - 80) : name.start()].split("\n")[-1].strip()
        is_word = is_prose or sign.isspace() or (sign == "=" and not starts_line)
        values = re.compile(f"{_QUOTED}|{_WORD if is_word else _REST_OF_LINE}")
        if (value := values.match(text, name.end())) and not says_nothing(
            value[value.lastindex or 0]
        ):
            done = value.end()
            yield value.span(value.lastindex or 0)
