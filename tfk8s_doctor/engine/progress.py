"""Progress reports of a run."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tfk8s_doctor.engine.root_check import RootCheck


class Progress:
    """Silent by default."""

    def lookups(self, done: int, total: int) -> None:
        """Of the questions to one cluster."""

    def fetched(self, what: str, done: int, total: int) -> None:
        """Of the downloads that run side by side."""

    def roots(self, done: int, total: int) -> None:
        """Of the roots of the run."""

    def checked(self, check: RootCheck) -> None:
        """A root whose rules have run, unless a worker ran them."""

    def close(self) -> None:
        """The report comes next."""
