"""What the walks of HCL, YAML and JSON have in common: a scalar, and the holes of a template."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.secrecy import KeyContext
from tfk8s_doctor.model.secret_text import says_nothing

_HOLE = lazy_pattern(
    r"\{\{(?:(?!\{\{|\}\}).|(?!))*+\}\}|(?<![$%])[$%]\{(?:[^{}]|\{[^{}]*+\}|(?!))*+\}", re.DOTALL
)
_WRITES_NO_SCALAR = lazy_pattern(
    r"%|\{\{-?\s*(?:(?:if|else|end|range|with|define)\b|/\*|\$\w+ *:?=)|.*\bnindent\b"
)
# In a hole, these strings are a message, a name or a key. Any other may be the value.
_STRING_IN_HOLE = lazy_pattern(
    r"""(\b(?:required|include|template|fail|printf|file\w*\("""
    r"""|(?:index|get|hasKey) [\w.$]+)\s*|\[)?"""
    r'''"((?:[^"\\\n]|\\.|(?!))*+)"'''
)
_ESCAPE = lazy_pattern(r"""\\(.)|'"'"'""")  # the second is the shell's way to write a single quote
_MEANINGS = {"n": "\n", "t": "\t", "r": " ", None: "'"}


class TextRange(NamedTuple):
    """A stretch of a text that is secret, or else a value that a known secret may equal."""

    start: int
    end: int
    is_secret: bool = True


def moved(found: Iterable[TextRange], by: int) -> Iterator[TextRange]:
    return (TextRange(start + by, end + by, is_secret) for start, end, is_secret in found)


def as_a_whole(text: str, start: int, end: int, place: KeyContext) -> Iterator[TextRange]:
    is_plain = place.is_plain or (end - start < 4 and text[start:end].isdigit())
    if (place.is_secret or not is_plain) and not says_nothing(text[start:end]):
        yield TextRange(start, end, place.is_secret)


def in_escaped(text: str, search: Callable[[str], Iterable[TextRange]]) -> Iterator[TextRange]:
    """Searches what the text between two quotes means, and gives places in it as it is written."""
    if "\\" not in text and "'" not in text:
        yield from search(text)
        return
    offsets: list[int] = []
    at = 0
    for escape in _ESCAPE.finditer(text):
        offsets += range(at, escape.start() + 1)
        at = escape.end()
    offsets += range(at, len(text) + 1)
    meant = _ESCAPE.sub(lambda escape: _MEANINGS.get(escape[1], escape[1]), text)
    for start, end, is_secret in by_line(meant, search(meant)):
        yield TextRange(offsets[start], offsets[end], is_secret)


def by_line(text: str, found: Iterable[TextRange]) -> Iterator[TextRange]:
    """Indentation and the ends of lines stay as they are."""
    line = re.compile(r"\S(?:.*\S)?")
    for start, end, is_secret in found:
        yield from (TextRange(*one.span(), is_secret) for one in line.finditer(text, start, end))


def in_template(text: str, search: Callable[[str], Iterable[TextRange]]) -> Iterator[TextRange]:
    """Searches it with a word, or nothing, in each `${ }` and `{{ }}`. Their code stays shown."""
    if "{{" not in text and "${" not in text and "%{" not in text:
        yield from search(text)
        return
    for start, end, is_secret in search(_HOLE.sub(_filling, text)):
        for hole in _HOLE.finditer(text, start, end) if is_secret else ():
            yield TextRange(start, hole.start())
            strings = _STRING_IN_HOLE.finditer(text, *hole.span())
            yield from (TextRange(*one.span(2)) for one in strings if not one[1])
            start = hole.end()
        yield TextRange(start, end, is_secret)


def _filling(hole: re.Match[str]) -> str:
    text, (start, end) = hole.string, hole.span()
    before = text[max(0, start - 200) : start].rpartition("\n")[2]
    is_alone = not before.strip() and not text[end : end + 200].partition("\n")[0].strip()
    if "\n" in hole[0] or is_alone or _WRITES_NO_SCALAR.match(hole[0]):
        return re.sub(".", " ", hole[0])
    return "x" * len(hole[0])
