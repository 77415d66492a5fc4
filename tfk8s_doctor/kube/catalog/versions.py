"""Chart versions, and the version that Helm picks for a constraint."""

from __future__ import annotations

import re
import sys
from typing import TypeAlias

Version: TypeAlias = tuple[int, int, int]

_TOP = sys.maxsize
EARLIEST: Version = (0, 0, 0)
LATEST: Version = (_TOP, _TOP, _TOP)

_TERM = r"(>=|=>|<=|=<|!=|~>|[=<>~^])?v?((?:\d{1,18}|[xX*])(?:\.(?:\d{1,18}|[xX*])){0,2})([-+]\S+)?"


def parse_version(text: str) -> Version | None:
    """A plain version. Missing parts are zero."""
    match = re.fullmatch(_TERM, text)
    if not match or match[1] or not match[2].replace(".", "").isdigit():
        return None
    return _padded(_numbers(match[2]), 0)


def newest_allowed(constraint: str) -> Version | None:
    """Helm takes the newest version that fits, so only a constraint's ceiling matters."""
    ceilings = []
    for alternative in constraint.split("||"):
        words = " ".join(alternative.replace(",", " ").split())
        terms = re.sub(r"(?<=[=<>~^]) ", "", words).replace(" - ", " - <=").split()
        ceiling = LATEST
        for term, following in zip(terms, [*terms[1:], ""], strict=False):
            if "-" in (term, following):  # the floor of a range
                continue
            if not (match := re.fullmatch(_TERM, term)):
                return None
            ceiling = min(ceiling, _ceiling(match[1] or "=", _numbers(match[2])))
        ceilings.append(ceiling)
    return max(ceilings)


def _ceiling(operator: str, numbers: list[int]) -> Version:
    match operator:
        case ">" | ">=" | "=>" | "!=":
            return LATEST
        case "~" | "~>":
            numbers = numbers[:2]
        case "^":
            first_nonzero = next((at for at, part in enumerate(numbers) if part), len(numbers))
            numbers = numbers[: first_nonzero + 1]
        case "<":
            while numbers and not numbers[-1]:
                numbers = numbers[:-1]
            if not numbers:
                return EARLIEST
            numbers = [*numbers[:-1], numbers[-1] - 1]
    return _padded(numbers, _TOP)


def _numbers(text: str) -> list[int]:
    """The parts before the first wildcard."""
    numbers = []
    for part in text.split("."):
        if not part.isdigit():
            break
        numbers.append(int(part))
    return numbers


def _padded(numbers: list[int], filler: int) -> Version:
    major, minor, patch = [*numbers, filler, filler, filler][:3]
    return major, minor, patch
