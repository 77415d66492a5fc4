"""Markdown in which whatever users wrote stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tfk8s_doctor.report.page import printable

# A word that could be markup, HTML, a link, a mention, an emoji or a formula.
_ACTIVE_WORD = re.compile(r"[\\`*_\[\]<>|~$&@#!]|://|www\.|:\S+:|^::", re.IGNORECASE)
_QUOTED = re.compile(r"(?<!\S)`([^`]+)`(?=[.,;:]?(?:\s|$))|(?<=\()`([^`]+)`(?=[\s)])")
_WORD = re.compile(r"\S+")


def code(text: str) -> str:
    text = printable(text).strip()
    marks = "`" * (_most_backticks(text) + 1)
    return f"{marks} {text} {marks}" if "`" in text or not text else f"{marks}{text}{marks}"


def prose(text: str) -> str:
    """For the middle of a line. Escapes do not stop links and mentions, but code spans do."""
    text, pieces, position = printable(text), [], 0
    for quoted in _QUOTED.finditer(text):
        before = _WORD.sub(_inert, text[position : quoted.start()])
        # Two code spans that touch would read as one longer mark.
        pieces += [before, " " * before.endswith("`"), code(quoted[1] or quoted[2])]
        position = quoted.end()
    return "".join([*pieces, _WORD.sub(_inert, text[position:])])


def fenced(lines: Iterable[str], language: str = "") -> str:
    # On standard output, GitHub would take a line that starts with :: for a command.
    text = "\n".join(re.sub(r"^(\s*)::", r"\1|::", printable(line)) for line in lines)
    fence = "`" * max(3, _most_backticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _inert(found: re.Match[str]) -> str:
    word = found[0].rstrip(".,;:")
    return code(word) + found[0][len(word) :] if _ACTIVE_WORD.search(word) else found[0]


def _most_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
