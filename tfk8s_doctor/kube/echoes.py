"""Removes the submitted values that Helm and the server repeat in errors."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.secrecy import placed
from tfk8s_doctor.lang.values import Opaque, Value
from tfk8s_doctor.model.secret_text import is_common, says_nothing, secrets_in_string, spellings

HIDDEN = "(hidden)"
_LONGEST_SEARCHED = 20_000  # characters of an error, far more than is ever shown
_SHORTEST_PART = 6
# A quantity or a version, a word of an enum, a label's key, a path, and plain sentences.
_PLAIN = re.compile(
    r"[v-]?\d{1,10}(?:\.\d+)*(?:[a-zA-Z]{1,2}|%)?|[a-z]{0,12}(?:[A-Z][a-z]{1,11}){1,4}[A-Z]{0,3}"
    r"|[a-z.-]+\.[a-z]+/[a-z-]+|(?:/[a-z._-]{1,14})+|[A-Za-z]{1,14}(?: [a-z]{1,14})+"
)
# Where an error says which template or key it is about.
_WHERE = re.compile(r"[\w./-]{1,200}/templates/[\w./-]+(?::\d+)*|at '/[^'\n]*':|<\.[\w.]+>")
_TOKEN = re.compile(r"""[^\s"'`,;:=()\[\]{}]+""")


def without_echoes(error: str, *sent: Value) -> str:
    """Call it before the error is shortened: half a value could not be found."""
    error = error[:_LONGEST_SEARCHED]
    texts = {text for value in sent for text in _not_plain(value)}
    lower, hidden = error.lower(), bytearray(len(error))
    for text in texts:
        # A secret that is an ordinary word counts only where it is a word by itself.
        pattern = r"(?i)(?<![\w./-]){}(?![./-]?\w)" if is_common(text) else "(?i){}"
        for spelt in (one for one in spellings(text) if one.lower() in lower):
            for found in re.finditer(pattern.format(re.escape(spelt)), error):
                hidden[found.start() : found.end()] = b"\1" * len(found[0])
    # A template may have split a value, and a YAML error cuts it short.
    everything = "\0".join(texts)
    for found in _TOKEN.finditer(error):
        part, is_cut = found[0].rstrip("."), found[0].endswith("...")
        is_part = len(part) >= _SHORTEST_PART and (is_cut or not _is_plain(part))
        if is_part and part in everything:
            hidden[found.start() : found.start() + len(part)] = b"\1" * len(part)
    for found in _WHERE.finditer(error):
        hidden[found.start() : found.end()] = bytes(len(found[0]))
    for stretch in reversed(list(re.finditer(b"\1+", hidden))):
        error = error[: stretch.start()] + HIDDEN + error[stretch.end() :]
    return error


def _not_plain(value: Value) -> Iterator[str]:
    for place, leaf in placed(value):
        pieces = leaf.parts if isinstance(leaf, Opaque) else (to_text(leaf),)
        for text in (piece.strip() for piece in pieces if isinstance(piece, str)):
            yield from (text[start:end] for start, end in secrets_in_string(text))
            is_plain = place.is_plain or (not place.is_secret and _is_plain(text))
            if not is_plain and not says_nothing(text):
                yield text


def _is_plain(text: str) -> bool:
    return is_common(text) or _PLAIN.fullmatch(text) is not None
