"""The name that was probably meant."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

_LIKENESS = 0.8
_MAX_LENGTH = 100


def near_name(written: str, names: Iterable[str], likeness: float = _LIKENESS) -> str | None:
    """Case, dashes and underscores do not count, so image_pull_policy finds imagePullPolicy."""
    by_letters = {_letters(name): name for name in names}
    letters = _letters(written[:_MAX_LENGTH])
    # Two swapped letters in a short name leave little likeness.
    shuffled = [other for other in by_letters if sorted(other) == sorted(letters)]
    close = get_close_matches(letters, by_letters, 1, likeness) or shuffled
    return by_letters[close[0]] if close else None


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
