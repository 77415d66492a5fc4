"""A CronJob's schedule, as the server's parser reads it."""

from __future__ import annotations

import re

_DESCRIPTORS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_FIELDS = (
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day of the month", 1, 31, ""),
    ("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    ("day of the week", 0, 6, "sun mon tue wed thu fri sat"),
)
_RANGE = re.compile(
    r"(?:[*?](?:-[^/]*)?|\+?(\w{1,9})(?:-\+?(\w{1,9}))?)(?:/\+?(\d{1,9}))?", re.ASCII
)


def schedule_fault(text: str) -> str | None:
    """Completes "The schedule ...". It quotes nothing of the text."""
    if text.startswith("@"):
        is_known = text in _DESCRIPTORS or re.match(r"@every [+-]?[\d.]", text)
        return None if is_known else "is no known descriptor, such as @daily"
    parts = text.split()
    if len(parts) != len(_FIELDS):
        return f"must have 5 fields, and has {len(parts)}"
    for part, (noun, least, most, names) in zip(parts, _FIELDS, strict=True):
        if not all(_fits(piece, least, most, names.split()) for piece in part.split(",") if piece):
            return f"has a {noun} that is not a number, range or step from {least} to {most}"
    return None


def _fits(piece: str, least: int, most: int, names: list[str]) -> bool:
    if (found := _RANGE.fullmatch(piece.lower())) is None or int(found[3] or 1) == 0:
        return False
    ends = [
        int(end) if end.isdigit() else least + names.index(end) if end in names else -1
        for end in found.groups()[:2]
        if end
    ]
    return [least, *ends, most] == sorted([least, *ends, most])
