"""What `split` hands to each format: paths are relative, and secrets are masked."""

from __future__ import annotations

from tfk8s_doctor.engine.result import Diagnostic
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.remedy.invocation import Invocation
from tfk8s_doctor.remedy.split.handover import NAME
from tfk8s_doctor.remedy.split.summary import Split


@fast_dataclass
class SplitResult:
    root: str
    split: Split
    written_to: str | None
    remaining: tuple[Diagnostic, ...]
    invocation: Invocation
    doubts: tuple[str, ...] = ()  # why the layers may not be enough

    @property
    def complete(self) -> bool:
        return not (self.split.obstacles or self.remaining or self.doubts)

    @property
    def handover(self) -> str | None:
        if self.written_to is None or self.split.has_state is False:
            return None
        return f"{self.written_to}/{NAME}"
