"""What a check hands to each format: plain data, with paths relative to the working directory."""

from __future__ import annotations

from dataclasses import dataclass, field

from tfk8s_doctor.model.findings import Finding, Label, Severity, Unchecked
from tfk8s_doctor.remedy.invocation import Invocation
from tfk8s_doctor.remedy.stages.planner import Sequence


@dataclass(frozen=True)
class Failure:
    """Why a root could not be checked."""

    message: str
    where: Label | None = None


@dataclass(frozen=True)
class RootResult:
    root: str
    failure: Failure | None = None
    findings: tuple[Finding, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    objects: int = 0  # Kubernetes objects and Helm releases, checked or not
    checked: int = 0
    state: str = ""  # the state that was assumed: "an empty state"
    clusters: tuple[str, ...] = ()  # those that were asked; none when offline
    assumed_cluster: str = ""  # what stood in for a cluster that was not
    sequence: Sequence = field(default_factory=Sequence)
    invocation: Invocation = field(default_factory=Invocation)
    installs: frozenset[tuple[str, str | None]] = frozenset()  # custom kinds, by group and kind
    suppressed: int = 0  # findings that ignores, settings or a baseline hide


@dataclass(frozen=True)
class Result:
    roots: tuple[RootResult, ...]
    live: bool = False  # with --live or --snapshot

    @property
    def findings(self) -> list[Finding]:
        return [finding for root in self.roots for finding in root.findings]

    @property
    def unchecked(self) -> list[Unchecked]:
        return [item for root in self.roots for item in root.unchecked]

    def count(self, severity: Severity) -> int:
        return sum(finding.severity == severity for finding in self.findings)


def by_cause(findings: tuple[Finding, ...] | list[Finding]) -> list[list[Finding]]:
    """The findings that one entry can stand for, in the order of their first."""
    groups: dict[tuple[str, str, str, str], list[Finding]] = {}
    for finding in findings:
        cause = finding.cause or finding.address
        groups.setdefault((finding.root, finding.rule, finding.severity, cause), []).append(finding)
    return list(groups.values())
