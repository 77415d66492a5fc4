"""Progress reports of a run."""


class Progress:
    """Silent by default."""

    def lookups(self, done: int, total: int) -> None:
        """Of the questions to one cluster."""

    def fetched(self, what: str, done: int, total: int) -> None:
        """Of the downloads that run side by side."""

    def roots(self, done: int, total: int) -> None:
        """Of the roots of the run."""

    def close(self) -> None:
        """The report comes next."""
