"""What `diagnose` adds to a result. None of it is the log's own text, which may hold secrets."""

from __future__ import annotations

from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Unchecked


class PossibleCause(NamedTuple):
    rule: str
    words: str  # the rule's, which were found in the error
    cause: str
    advice: str


@fast_dataclass
class OpenError:
    """An error of the log that no finding explains."""

    line: int
    address: str  # without keys, and empty if the error names none
    causes: tuple[PossibleCause, ...]  # none if we do not know the error

    @property
    def place(self) -> str:
        return f"line {self.line} of the log" + (f" ({self.address})" if self.address else "")

    def as_unchecked(self, root: str) -> Unchecked:
        causes = "; or ".join(f"{one.cause} ({one.rule})" for one in self.causes)
        reason = f"perhaps {causes}" if causes else "it is not an error that we know"
        return Unchecked(self.place, reason, unanswered=True, root=root)


@fast_dataclass
class LogResult:
    errors: int  # without those that only follow from another
    open: tuple[OpenError, ...]
    has_root: bool
