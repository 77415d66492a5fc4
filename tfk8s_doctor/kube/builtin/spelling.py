"""The name that was probably meant."""

from __future__ import annotations

from collections.abc import Iterable

_LIKENESS = 0.75
_MAX_LENGTH = 100


def near_name(written: str, names: Iterable[str], likeness: float = _LIKENESS) -> str | None:
    """Case, dashes and underscores do not count, so image_pull_policy finds imagePullPolicy."""
    from difflib import get_close_matches

    by_letters = {_letters(name): name for name in names}
    close = get_close_matches(_letters(written[:_MAX_LENGTH]), by_letters, 1, likeness)
    return by_letters[close[0]] if close else None


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
