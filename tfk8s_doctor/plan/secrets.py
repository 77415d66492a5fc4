"""The secret strings that evaluation has met."""

from __future__ import annotations

from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.values import Map, Number, Opaque, Seq, String, Value, items_of, unless_plain
from tfk8s_doctor.model.patterns import lazy_pattern

_YAML_KEY = lazy_pattern(r"""(?:- +)?["']?[\w./-]+["']?:(?:\s+|$)""")
_FIELD_NAME = lazy_pattern(r"[A-Za-z_./-]*")
_PUNCTUATION = " \t\"',:/@=|>"


class Secrets:
    def __init__(self) -> None:
        self.texts: set[str] = set()

    def remember(self, value: Value, *, secret: bool = False) -> None:
        """Keeps the sensitive strings in a value, or all of them if it is `secret`."""
        secret = secret or value.sensitive
        if isinstance(value, Map) and value.sensitive:
            # A key may be computed from a secret. One that reads as a field's name is not kept.
            self.texts.update(key for key in value.entries if not _FIELD_NAME.fullmatch(key))
        if isinstance(value, (Map, Seq)):
            for item in items_of(value) if secret else unless_plain(value):
                self.remember(item, secret=secret)
        elif secret and isinstance(value, (String, Number)):
            self._keep(to_text(value))
        elif secret and isinstance(value, Opaque):
            for part in value.parts:
                if isinstance(part, str):
                    self.remember_fragment(part)

    def remember_fragment(self, text: str) -> None:
        """The known part of a secret string."""
        self._keep(text.strip(_PUNCTUATION))

    def _keep(self, text: str) -> None:
        lines = [line.strip() for line in text.splitlines()]
        if len(lines) > 1:  # the keys of a document are words that every other one has too
            keys = map(_YAML_KEY.match, lines)
            lines = [
                line[key.end() :].strip(_PUNCTUATION) if key else line
                for line, key in zip(lines, keys, strict=True)
            ]
        self.texts.update(line for line in lines if line.strip("-{}[]"))
