"""Recognises unmarked secrets by the keys and blocks around them."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern

_SECRET_NAME = lazy_pattern(
    r"(password|passwd|passphrase|secret|token|credentials?|kube_?config(_raw)?"
    r"|(?<![a-z])(pass|pwd)|secret[_-]?(value|string|data)|connection[_-]?string"
    r"|(api|access|secret|private|client|license|signing|encryption)[_-]?key(_pem|_data)?)\Z",
    re.IGNORECASE,
)
_SECRET_DATA = ("data", "stringData", "binary_data", "data_wo", "binary_data_wo")
_ABOUT_A_SECRET = ("metadata", "type", "immutable")
_SECRET_SETTINGS = ("set_sensitive", "set_wo")
_SECRET_TABLES = ("passwords", "tokens", "credentials")
_PLAIN_KEYS = frozenset(
    "apiversion chart cpu group host image memory mountpath path replicas repository source"
    " storage tag type version".split()
)
_PLAIN_ENDINGS = ("kind", "name", "names", "namespace", "policy", "port")


@lru_cache(maxsize=4096)
def looks_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


class KeyContext(NamedTuple):
    """Where a value stands in a document, as far as that decides whether it may be shown.

    Syntax trees and values are both walked with it, so a quoted line and a message agree.
    """

    name: str = ""  # the value's own key, or the name that speaks for it
    # "secret": all that lies below is. "resource": in the arguments of a typed Secret.
    within: Literal["", "secret", "resource", "table"] = ""

    def below(self, key: str, beside: Callable[[str], str]) -> KeyContext:
        """`beside` gives the text under another key of the same map, or ""."""
        if self.within == "secret":
            return self
        if key in ("value", "default", "content"):
            is_marked = "true" in (beside("sensitive"), beside("ephemeral"))
            if is_marked or (key == "value" and self.name in _SECRET_SETTINGS):
                return SECRET
            names = (beside("name"), beside("key")) if key == "value" else ()
            return KeyContext(next(filter(looks_secret, names), self.name if self._speaks else key))
        if key == "sensitive_vars" or self._is_data(key, beside):
            return SECRET
        if key.startswith("kubernetes_secret") or self.name.startswith("kubernetes_secret"):
            return KeyContext(key, "resource")
        is_table = self.name.lower().endswith(_SECRET_TABLES) or self.name == "secrets"
        return KeyContext(
            key, "table" if is_table and not _is_plain_key(key) and key != "key" else ""
        )

    def after(self, item: str) -> KeyContext:
        """That of the next item of a list. Among arguments, `--password` names the next."""
        is_named = item.startswith("--") and "=" not in item and KeyContext(item).is_secret
        return KeyContext(item) if is_named and self.within != "secret" else self

    @property
    def is_secret(self) -> bool:
        """Whether a string or a number here is one."""
        if self.within in ("secret", "table"):
            return True
        # In a chart's values, `existingSecret` is the name of one.
        return looks_secret(self.name) and "existing" not in self.name.lower()

    @property
    def is_plain(self) -> bool:
        """Whether it is known to hold a kind, a name, a quantity or the like."""
        return _is_plain_key(self.name) and not self.is_secret

    @property
    def _speaks(self) -> bool:
        return self.name in _SECRET_SETTINGS or looks_secret(self.name)

    def _is_data(self, key: str, beside: Callable[[str], str]) -> bool:
        if key in _SECRET_DATA and (self.within == "resource" or beside("kind") == "Secret"):
            return True
        if key == "stringData":  # no other kind has it, so it tells where `kind` cannot be read
            return bool(beside("apiVersion"))
        # Data that is misspelt, or indented too little, is still data.
        is_stray = key not in _ABOUT_A_SECRET and not _is_plain_key(key)
        return is_stray and beside("kind") == "Secret" and bool(beside("apiVersion"))


SECRET = KeyContext(within="secret")


@lru_cache(maxsize=4096)
def _is_plain_key(key: str) -> bool:
    return key.lower() in _PLAIN_KEYS or key.lower().endswith(_PLAIN_ENDINGS)


def is_document(key: str) -> bool:
    """`for_each` over split YAML makes a whole document, perhaps a Secret, an instance's key."""
    return "\n" in key or key.startswith("{")
