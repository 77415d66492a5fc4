"""What `split` hands to each format: paths are relative, and secrets are masked."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.remedy.invocation import Invocation
from tfk8s_doctor.remedy.split.handover import NAME
from tfk8s_doctor.remedy.split.summary import Obstacle, Split
from tfk8s_doctor.report.quoting import Quoter


@dataclass(frozen=True)
class SplitResult:
    root: str
    split: Split
    written_to: str | None
    remaining: tuple[Finding, ...]
    invocation: Invocation

    @property
    def complete(self) -> bool:
        return not (self.split.obstacles or self.remaining)

    @property
    def handover(self) -> str | None:
        if self.written_to is None or self.split.has_state is False:
            return None
        return f"{self.written_to}/{NAME}"


def split_result(
    split: Split,
    root: str,
    written_to: str | None,
    remaining: Iterable[Finding],
    invocation: Invocation,
    secrets: Iterable[str],
) -> SplitResult:
    quoter = Quoter(secrets)
    layers = (
        replace(
            layer,
            holds=tuple(map(quoter.address, layer.holds)),
            reasons=tuple(map(quoter.prose, layer.reasons)),
        )
        for layer in split.layers
    )
    obstacles = (
        Obstacle(quoter.prose(item.message), item.where and quoter.label(item.where))
        for item in split.obstacles
    )
    return SplitResult(
        root,
        replace(split, layers=tuple(layers), obstacles=tuple(obstacles)),
        written_to and written_to.rstrip("/"),
        tuple(quoter.finding(finding, root) for finding in remaining),
        invocation,
    )
