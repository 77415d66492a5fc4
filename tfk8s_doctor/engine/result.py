"""What a check hands to each format: plain data, with paths relative to the working directory."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import field
from typing import TYPE_CHECKING, Literal, TypeAlias

from tfk8s_doctor.engine.failures import Failure
from tfk8s_doctor.model.edits import Replacement
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.findings import Label, Phase, Severity, Unchecked
from tfk8s_doctor.remedy.invocation import Invocation
from tfk8s_doctor.remedy.stages.planner import Sequence

if TYPE_CHECKING:
    from tfk8s_doctor.engine.diagnosis.result import LogResult

FailOn: TypeAlias = Literal["error", "warning", "unchecked"]


@fast_dataclass(kw_only=True)
class Diagnostic:
    """A finding with secrets masked. Only `Redactor` makes one, so no format sees a secret."""

    root: str
    rule: str
    severity: Severity
    phase: Phase
    address: str
    message: str  # with its doubts
    primary: Label
    related: tuple[Label, ...] = ()
    terraform_says: str = ""
    advice: str = ""
    replacement: str | None = None
    apply_first: tuple[str, ...] = ()
    adopts: bool = False  # `fix` takes the object over
    cause: str = field(default="", compare=False)  # never shown: it only groups findings
    rebuild_only: bool = False
    environments: tuple[str, ...] = ()  # those in which it holds, if the root has any
    is_fixable: bool = False  # by `fix --edit`
    edits: tuple[Replacement, ...] = ()  # how, where that can be shown


@fast_dataclass
class EnvironmentResult:
    name: str
    sequence: Sequence


@fast_dataclass
class RootNeed:
    """Another root that is applied first."""

    root: str
    subject: str  # what it provides


@fast_dataclass
class RootResult:
    root: str
    failure: Failure | None = None
    findings: tuple[Diagnostic, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    partial: tuple[Unchecked, ...] = ()  # split from those at the end; only JSON lists them
    objects: int = 0  # Kubernetes objects and Helm releases, checked or not
    checked: int = 0
    state: str = ""  # the state that was assumed: "an empty state"
    clusters: tuple[str, ...] = ()  # those that were asked; none when offline
    assumed_cluster: str = ""  # what stood in for a cluster that was not
    sequence: Sequence = field(default_factory=Sequence)
    invocation: Invocation = field(default_factory=Invocation)
    remaining: tuple[Diagnostic, ...] = ()  # the errors that are left after the last stage
    suppressed: int = 0  # findings that ignores, settings or a baseline hide
    environment: str = ""  # the one that the sequence and the invocation are for
    environments: tuple[EnvironmentResult, ...] = ()
    needs: tuple[RootNeed, ...] = ()
    moves_within: str = ""  # the folder above it and the roots whose objects it takes over


@fast_dataclass
class Result:
    roots: tuple[RootResult, ...]
    live: bool = False  # with --live or --snapshot
    notices: tuple[str, ...] = ()  # for standard error
    order: tuple[str, ...] = ()  # of the roots, each after those that it needs
    given: tuple[str, ...] = field(default=(), repr=False)  # each --var, as NAME=VALUE
    log: LogResult | None = None  # from `diagnose`
    is_change: bool = False  # a change is judged, so what it left unchecked is named

    @property
    def findings(self) -> list[Diagnostic]:
        return [finding for root in self.roots for finding in root.findings]

    @property
    def unchecked(self) -> list[Unchecked]:
        return [item for root in self.roots for item in root.unchecked]

    @property
    def unchecked_changes(self) -> list[Unchecked]:
        return [item for item in self.unchecked if item.changed] if self.is_change else []

    def count(self, severity: Severity) -> int:
        return sum(finding.severity == severity for finding in self.findings)


def by_cause(findings: Iterable[Diagnostic]) -> list[list[Diagnostic]]:
    """The findings that one entry can stand for, in the order of their first."""
    groups: dict[tuple[str, str, str, str], list[Diagnostic]] = {}
    for finding in findings:
        cause = finding.cause or finding.address
        groups.setdefault((finding.root, finding.rule, finding.severity, cause), []).append(finding)
    merged: dict[Hashable, list[Diagnostic]] = {}
    for group in groups.values():
        merged.setdefault((group[0].root, change_asked(group)), []).extend(group)
    return list(merged.values())


def change_asked(group: list[Diagnostic]) -> Hashable:
    """Equal for causes that the same change, in the same place, would mend."""
    return frozenset(
        (
            (one.rule, one.severity, one.phase, one.message, one.advice, one.primary.span),
            # Without a replacement for the primary line, the change may belong in a related one.
            one.replacement or tuple(label.span for label in one.related),
        )
        for one in group
    )
