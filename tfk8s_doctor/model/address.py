"""Terraform's addresses of modules, resources and their instances."""

from __future__ import annotations

import re
from collections.abc import Iterator
from operator import attrgetter
from typing import TypeAlias

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern

Key: TypeAlias = str | int | None

_NAME = r"""[^\s."\[\]]++"""  # `is_name` has the last word
IDENTIFIER = lazy_pattern(r"[^\W\d][\w-]*")
_STEP = lazy_pattern(
    rf"(?P<name>(?:data\.)?{_NAME}\.{_NAME})"
    r'(?:\[\s*(?:(?P<index>[0-9]{1,18})|"(?P<text>(?:[^"\\]|\\.)*)")\s*\])?(?:\.(?=.)|\Z)',
    re.DOTALL,
)
_KEY = lazy_pattern(r'\[(?:\d+|"(?:[^"\\]|\\.)*")\]')
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_UNESCAPES = {escaped: plain for plain, escaped in _ESCAPES.items()} | {"$${": "${", "%%{": "%{"}
_ESCAPE = lazy_pattern(r"\\u[0-9a-fA-F]{4}|\\U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|\\.|\$\$\{|%%\{")
_NAME_OF = attrgetter("name")


class Step(NamedTuple):
    name: str  # module.app, kubernetes_manifest.web or data.http.crds
    key: Key = None

    def __str__(self) -> str:
        if self.key is None:
            return self.name
        return f"{self.name}[{quote(self.key) if isinstance(self.key, str) else self.key}]"


class Address(NamedTuple):
    """Module calls, and perhaps a resource after them. No steps at all is the root module."""

    steps: tuple[Step, ...] = ()

    def __str__(self) -> str:
        return ".".join(map(str, self.steps))

    def child(self, name: str, key: Key = None) -> Address:
        return Address((*self.steps, Step(name, key)))

    def with_key(self, key: Key) -> Address:
        return self.parent.child(self.steps[-1].name, key)

    @property
    def parent(self) -> Address:
        return Address(self.steps[:-1])

    @property
    def key(self) -> Key:
        return self.steps[-1].key

    @property
    def node(self) -> str:
        """The block that declares it, as the graph names it: the address without any key."""
        return ".".join(map(_NAME_OF, self.steps))

    @property
    def is_module(self) -> bool:
        return not self.steps or self.steps[-1].name.startswith("module.")

    @property
    def resource_type(self) -> str:
        return self.steps[-1].name.removeprefix("data.").partition(".")[0]

    def covers(self, other: Address) -> bool:
        """Whether `-target` of this address selects the other."""
        if not self.steps:
            return True
        if len(other.steps) < len(self.steps):
            return False
        last = len(self.steps) - 1
        mine, theirs = self.steps[last], other.steps[last]
        return (
            mine.name == theirs.name
            and mine.key in (None, theirs.key)
            and self.steps[:last] == other.steps[:last]
        )

    def widenings(self) -> Iterator[Address]:
        """The addresses that cover it, widest first: itself too, but not the root module."""
        for length in range(1, len(self.steps) + 1):
            prefix = Address(self.steps[:length])
            if prefix.key is not None:
                yield prefix.with_key(None)
            yield prefix


def is_name(text: str) -> bool:
    return text[:1] != "-" and text.replace("-", "_").isidentifier()


def without_keys(text: str) -> str:
    """For text that may not parse as an address, such as one with an attribute after it."""
    return _KEY.sub("", text)


def quote(text: str) -> str:
    """An HCL string literal that means exactly this text."""
    escaped = "".join(_ESCAPES.get(character) or _printable(character) for character in text)
    return '"' + escaped.replace("${", "$${").replace("%{", "%%{") + '"'


def _printable(character: str) -> str:
    if character.isprintable():
        return character
    return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"


def parse_address(text: str) -> Address:
    steps: list[Step] = []
    position = 0
    while position < len(text) or not steps:
        found = _STEP.match(text, position)
        named = found and all(map(is_name, found["name"].split(".")))
        if not found or not named or not Address(tuple(steps)).is_module:
            example = 'helm_release.cert_manager or module.app["blue"]'
            raise InputError(f"{quote(text)} is not an address such as {example}")
        key: Key = None
        if found["index"] is not None:
            key = int(found["index"])
        elif found["text"] is not None:
            key = _ESCAPE.sub(_unescape, found["text"])
        steps.append(Step(found["name"], key))
        position = found.end()
    return Address(tuple(steps))


def _unescape(found: re.Match[str]) -> str:
    escape = found[0]
    if escape in _UNESCAPES:
        return _UNESCAPES[escape]
    if len(escape) == 2 or 0xD800 <= int(escape[2:], 16) <= 0xDFFF:
        raise InputError(f"an address cannot hold the escape {quote(escape)}")
    return chr(int(escape[2:], 16))
