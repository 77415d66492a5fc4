"""Markers for uncertain rendered text.

Markers from the private-use area travel inside strings, so they survive `include` and `indent`.
"""

from __future__ import annotations

import re

MAYBE = "\ue000"  # up to the matching END, text that may or may not be there
END = "\ue001"
HOLE = "\ue002"  # stands for text that we cannot see

_MARKER = re.compile(f"[{MAYBE}{END}{HOLE}]")


def is_plain(text: str) -> bool:
    return MAYBE not in text and HOLE not in text


def without_markers(text: str) -> str:
    return text if text.isascii() else _MARKER.sub("\ufffd", text)


def maybe(text: str) -> str:
    return f"{MAYBE}{text}{END}" if text else ""


def separate(text: str) -> tuple[str, dict[int, int]]:
    """The text with only its holes, and how many doubts enclose each line that has any.

    Lines count from 0. Blanks do not count, since a doubt often starts at the end of a line.
    """
    if MAYBE not in text:
        return text, {}
    depths: dict[int, int] = {}
    depth = line = 0
    pieces = re.split(f"([{MAYBE}{END}])", text)
    for piece, marker in zip(pieces[::2], [*pieces[1::2], END], strict=True):
        if depth > 0:
            for at, content in enumerate(piece.split("\n"), line):
                if content.strip():
                    depths[at] = max(depth, depths.get(at, 0))
        line += piece.count("\n")
        depth += 1 if marker == MAYBE else -1
    return "".join(pieces[::2]), depths
