"""Stars in place of secrets. Lengths are kept, so that columns hold."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.secrecy import looks_secret

# A secret such as "admin" or "namespace" is also a word of ordinary code and prose. Masking it
# there would garble the report, and tell any reader what the secret is.
_COMMON = re.compile(r".{0,5}|[A-Za-z][a-z_-]{0,13}", re.DOTALL)
_STRING = r""""(?:[^"\\]|\\.|(?!))*+"|'[^']*+\'"""
_WHOLE_VALUE = re.compile(
    r"""(?<![\w"])"((?:[^"\\]|\\.|(?!))*+)"(?!\s*=(?!=)|:)|'([^']*+)'(?!:)"""
    r"""|(?:: +|^\s*(?:- +)?)([^\s"',{}]++)(?=\s*(?:[,}#]|$))"""
)
_PAIR = re.compile(
    rf"""(?<![\w.-])(?P<name>[\w.-]++)["']?"""
    rf"""(?:\s*=\s*(?=")|:\s*(?=["'])|: +)(?=(?P<value>{_STRING}|[^\s{{\[$|>].*))"""
)
_NAMED_VALUE = re.compile(
    rf"""name\W{{1,6}}(?P<name>[\w.-]++)\W{{1,6}}value["']?\s*(?:=\s*(?=")|:\s*)"""
    rf"""(?P<value>{_STRING}|\w\S*)"""
)
_MARKED = re.compile(rf"(?<!\w)sensitive\(\s*({_STRING})")
_URL_PASSWORD = re.compile(r"://[^/\s:@]+:(?!\$\{[^}]*\}@)([^/\s@]+)@")
_NO_SECRET = re.compile(r"""["']?(?:\$\{.*|true|false|null|)["']?[\s,]*""")
_KIND_SECRET = re.compile(r"""\bkind\\?["']?:\s*\\?["']?Secret\b""")
_DATA = re.compile(r"""(?:^\s*|[{,]\s*)\\?["']?(?:data|stringData)\\?["']?:""")
_OTHER_FIELD = re.compile(
    r"""(\s*)(?:- +)?["']?(?:apiVersion|kind|metadata|type|immutable)["']?:"""
)
_YAML_KEY = re.compile(r"\s*(?:[\w.-]+: )?")
_HEREDOC = re.compile(r"<<-?([\w-]+)$")


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._common: set[str] = set()
        telling: set[str] = set()
        for secret in secrets:
            spellings = (secret, quote(secret)[1:-1], json.dumps(secret)[1:-1])
            (self._common if _COMMON.fullmatch(secret) else telling).update(spellings)
        self._telling = sorted(telling, key=lambda secret: (-len(secret), secret))

    def prose(self, text: str) -> str:
        for secret in self._telling:
            if secret in text:
                text = text.replace(secret, "*" * len(secret))
        return text

    def source(self, line: str) -> str:
        """A line of HCL, YAML or JSON."""
        places = list(_guessed(line))
        for found in _WHOLE_VALUE.finditer(line) if self._common else ():
            if found[found.lastindex or 0] in self._common:
                places.append(found.span(found.lastindex or 0))
        line = self.prose(line)
        for start, end in places:
            line = line[:start] + "*" * (end - start) + line[end:]
        return line


def _guessed(line: str) -> Iterator[tuple[int, int]]:
    """The places that a name or a URL shows to be secret."""
    for found in (*_PAIR.finditer(line), *_NAMED_VALUE.finditer(line)):
        if looks_secret(found["name"]) and not _NO_SECRET.fullmatch(found["value"]):
            start, end = found.span("value")
            quoted = re.fullmatch(_STRING, found["value"]) is not None
            yield start + quoted, end - quoted
    yield from ((found.start(1) + 1, found.end(1) - 1) for found in _MARKED.finditer(line))
    yield from (found.span(1) for found in _URL_PASSWORD.finditer(line))


def without_secret_data(lines: Sequence[str]) -> list[str]:
    """YAML or JSON, which need not parse, with the data of each Secret in it masked."""
    starts = [0, *(at for at, line in enumerate(lines) if line.lstrip().startswith("---"))]
    # A PEM block starts with dashes too.
    starts = [at for at in starts if not at or not lines[at].lstrip().startswith("----")]
    masked: list[str] = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        document = lines[start:end]
        is_secret = any(map(_KIND_SECRET.search, document))
        masked += _without_data(document) if is_secret else document
    return masked


def without_secret_heredocs(lines: Sequence[str]) -> list[str]:
    masked = list(lines)
    start, marker = 0, None
    for at, line in enumerate(lines):
        if marker is None:
            if "<<" in line and (opening := _HEREDOC.search(line)):
                start, marker = at + 1, opening[1]
        elif line.strip() == marker:
            masked[start:at], marker = without_secret_data(lines[start:at]), None
    return masked


def _without_data(document: Sequence[str]) -> Iterator[str]:
    indent = None  # of the `data` that is open
    for line in document:
        field = _OTHER_FIELD.match(line)
        if indent is not None and field and len(field[1]) <= indent:
            indent = None
        shown = len(line)
        if opening := _DATA.search(line) if indent is None else _DATA.match(line):
            own = len(line) - len(line.lstrip())
            indent, shown = own if indent is None else min(own, indent), opening.end()
        elif indent is not None and (key := _YAML_KEY.match(line)):
            shown = len(line.rstrip()) if line.rstrip().endswith(":") else key.end()
        rest = line[shown:].strip()
        yield line[:shown] + line[shown:].replace(rest, "*" * len(rest))
