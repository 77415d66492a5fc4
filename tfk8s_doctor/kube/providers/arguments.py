"""The arguments and blocks that each release of the Kubernetes and Helm providers takes.

scripts/generate_provider_arguments.py writes the tables, and describes their format.
"""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any

from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.versions import allows_from, lowest_allowed, parse_version

DATA = Path(__file__).parent / "data" / "arguments"
SOURCES = ("hashicorp/helm", "hashicorp/kubernetes")


class Member(NamedTuple):
    """Each of the first three has a bit for every release in which it holds."""

    as_argument: int = 0
    as_block: int = 0
    required: int = 0
    inner: int = 0


class Selection(NamedTuple):
    """The releases of a provider that a root may have installed."""

    source: str
    bits: int
    may_be_newer: bool  # than any that we know

    def members(self, block: int = 0) -> dict[str, Member]:
        """Those of the provider itself are its resource types, and "data.TYPE"."""
        return _members(self.source, block)

    def first_release(self, bits: int) -> str:
        release: str = _table(self.source)["releases"][(bits & -bits).bit_length() - 1]
        return release


@cache
def selected(source: str, constraint: str) -> Selection | None:
    """A release that the table lacks counts as both of its neighbours. None if all are too old."""
    minors = [(parse_version(one) or (0, 0))[:2] for one in _table(source)["releases"]]
    if not allows_from(constraint, (*minors[0], 0)):
        return None
    lowest = lowest_allowed(constraint)[:2]
    first = max((at for at, minor in enumerate(minors) if minor <= lowest), default=0)
    above = [
        at
        for at, (major, minor) in enumerate(minors)
        if not allows_from(constraint, _after(major, minor))
    ]
    last = above[0] if above else len(minors) - 1
    # After the last release of a major version comes nothing but the next major version.
    if above and not allows_from(constraint, (minors[last][0], 0, 0)):
        last -= 1
    return Selection(source, sum(1 << at for at in range(first, last + 1)), not above)


def _after(major: int, minor: int) -> tuple[int, int, int]:
    return major, minor + 1, 0


@cache
def _members(source: str, block: int) -> dict[str, Member]:
    return {name: Member(*row) for name, row in _table(source)["blocks"][block].items()}


@cache
def _table(source: str) -> Any:
    return json.loads((DATA / f"{source.partition('/')[2]}.json").read_bytes())
