"""Replaces secrets with stars. Lengths are kept, so that columns hold."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property

from tfk8s_doctor.engine.masking.configuration import in_configuration
from tfk8s_doctor.engine.masking.documents import in_string
from tfk8s_doctor.engine.masking.scalars import TextRange, by_line, in_escaped
from tfk8s_doctor.model.secret_text import Stretch, is_common, secrets_in_prose, spellings


class Masker:
    """`secrets` are the strings that evaluation has shown to be secret, wherever they stand."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = set(secrets)

    @cached_property
    def _telling(self) -> set[str]:
        """Masking a common word everywhere would garble the report, and tell what the secret is."""
        telling = [secret for secret in self._secrets if not is_common(secret)]
        cased = (text for secret in telling for text in (secret.lower(), secret.upper()))
        spelt = (text for secret in telling for text in spellings(secret))
        return {*spelt, *(text for text in cased if not is_common(text))}

    def within(self, text: str) -> Masker:
        """For the lines of this text, which are then not searched for every other secret."""
        narrow = copy(self)
        narrow._telling = {secret for secret in self._telling if secret in text}
        return narrow

    def prose(self, text: str) -> str:
        return _starred(text, [*self._known(text), *secrets_in_prose(text)])

    def source(self, text: str, found: Iterable[TextRange]) -> str:
        """`found` is what the text's syntax tree shows."""
        hidden = (
            (start, end)
            for start, end, is_secret in by_line(text, found)
            if is_secret or text[start:end] in self._secrets
        )
        return _starred(text, [*self._known(text), *hidden])

    def document_key(self, key: str) -> str:
        """An instance's key, as it stands between its quotes."""
        return self.source(key, in_escaped(key, in_string))

    def finds_secret(self, text: str) -> bool:
        """In a piece of HCL, YAML or JSON that is out of its file."""
        for code in (text, f"a = {text}"):
            if (found := in_configuration(code)) is not None and self.source(code, found) != code:
                return True
        is_code = in_configuration(text) is not None
        return not is_code and self.source(text, in_string(text)) != text

    def _known(self, text: str) -> Iterator[Stretch]:
        for secret in self._telling:
            if secret in text:
                yield from (found.span() for found in re.finditer(re.escape(secret), text))


def _starred(text: str, stretches: list[Stretch]) -> str:
    if not stretches:
        return text
    characters = list(text)
    for start, end in stretches:
        characters[start:end] = "*" * (end - start)
    return "".join(characters)
