"""Version numbers and Terraform's constraints on them."""

from typing import TypeAlias

from tfk8s_doctor.model.patterns import lazy_pattern

Version: TypeAlias = tuple[int, int, int]

_CLAUSE = lazy_pattern(r"\s*(~>|>=|<=|!=|=|>|<)?\s*v?(\d{1,9}(?:\.\d{1,9}){0,2})")


def parse_version(text: str) -> Version | None:
    found = _CLAUSE.match(text)
    return _padded(found[2]) if found else None


def lowest_allowed(constraint: str) -> Version:
    floors = [version for symbol, version, _ in _clauses(constraint) if symbol[0] not in "<!"]
    return max(floors, default=(0, 0, 0))


def allows_from(constraint: str, floor: Version) -> bool:
    """Whether some version at or above `floor` can meet the constraint."""
    for symbol, version, given in _clauses(constraint):
        fixed = max(given - 1, 1)
        if (
            (symbol == "<" and version <= floor)
            or (symbol in ("<=", "=") and version < floor)
            or (symbol == "~>" and version[:fixed] < floor[:fixed])
        ):
            return False
    return True


def meets(constraint: str, text: str) -> bool:
    """Whether a version is one that the constraint allows. Pre-release names are not compared."""
    if (version := parse_version(text)) is None:
        return True
    for symbol, bound, given in _clauses(constraint):
        order = "<" if version < bound else ">" if version > bound else "="
        if symbol == "~>":
            fits = order != "<" and version[: given - 1] == bound[: given - 1]
        else:
            fits = order != "=" if symbol == "!=" else order in symbol
        if not fits:
            return False
    return True


def _clauses(constraint: str) -> list[tuple[str, Version, int]]:
    matches = (_CLAUSE.match(clause) for clause in constraint.split(","))
    return [(m[1] or "=", _padded(m[2]), m[2].count(".") + 1) for m in matches if m]


def _padded(text: str) -> Version:
    major, minor, patch, *_ = [*map(int, text.split(".")), 0, 0]
    return major, minor, patch
