"""The kinds of name that Kubernetes tells apart."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

from tfk8s_doctor.model.fast_tuple import NamedTuple

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_LABEL}(?:\.{_LABEL})*"
_WORD = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_ENDS = "with a letter or digit at each end"


class Syntax(NamedTuple):
    noun: str
    pattern: str
    longest: int
    advice: str
    says: str  # a part of the server's message

    def fits(self, text: str) -> bool:
        return len(text) <= self.longest and _matches(self.pattern, text)


@lru_cache(maxsize=4096)
def _matches(pattern: str, text: str) -> bool:
    """The same labels and keys come up in object after object."""
    return re.fullmatch(pattern, text) is not None


DNS_LABEL = Syntax(
    "a DNS label",
    _LABEL,
    63,
    f"Use lower-case letters, digits and dashes, {_ENDS}.",
    "RFC 1123 label must consist of",
)
DNS_SUBDOMAIN = Syntax(
    "a DNS subdomain",
    _SUBDOMAIN,
    253,
    f"Use lower-case letters, digits, dashes and dots, {_ENDS}.",
    "RFC 1123 subdomain must consist of",
)
DNS_1035_LABEL = Syntax(
    "a DNS label that starts with a letter",
    rf"(?=[a-z]){_LABEL}",
    63,
    "Use lower-case letters, digits and dashes. Start with a letter, and do not end with a dash.",
    "DNS-1035 label must consist of",
)
HOST = DNS_SUBDOMAIN._replace(
    noun="a host name",
    pattern=rf"(?:\*\.)?{_SUBDOMAIN}",
    advice='Write it in lower case, with no scheme, port or path. It may start with "*.".',
)
QUALIFIED_NAME = Syntax(
    "a qualified name",
    rf"(?:(?=[^/]{{1,253}}/){_SUBDOMAIN}/)?{_WORD}",
    317,
    f"Use up to 63 letters, digits, dashes, underscores and dots, {_ENDS}."
    ' A prefix such as "example.com/" may come first.',
    "name part must consist of",
)
LABEL_VALUE = Syntax(
    "a label value",
    f"(?:{_WORD})?",
    63,
    f"Use letters, digits, dashes, underscores and dots, {_ENDS}.",
    "a valid label must be an empty string or consist of",
)
CONFIG_KEY = Syntax(
    "a key of a ConfigMap or Secret",
    r"(?!\.\.|\.$)[-._a-zA-Z0-9]+",
    253,
    "Use letters, digits, dashes, underscores and dots.",
    "a valid config key must consist of",
)
PORT_NAME = Syntax(
    "a port name",
    r"(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*",
    15,
    "Use lower-case letters, digits and single dashes, with one letter at least."
    " Write a port's number without quotes.",
    "must contain only alpha-numeric characters",
)
PATH_SEGMENT = Syntax(
    "a name that fits in a URL",
    r"(?!\.\.?$)[^/%]+",
    1 << 20,
    'Leave out "/" and "%".',
    "may not contain",
)

# By the names that the shipped schemas use.
SYNTAXES: Mapping[str, Syntax] = {
    "dns-label": DNS_LABEL,
    "dns-subdomain": DNS_SUBDOMAIN,
    "qualified-name": QUALIFIED_NAME,
    "label-value": LABEL_VALUE,
    "config-key": CONFIG_KEY,
    "port-name": PORT_NAME,
}
