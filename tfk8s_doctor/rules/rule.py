"""What a rule is."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import field
from typing import Literal

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.contents.fault import Fault, FaultKind, kind_of
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Finding, Phase, Severity
from tfk8s_doctor.rules.symptom import Symptom

GVK_ERROR = "API did not recognize GroupVersionKind from manifest (CRD may not be installed)"
DRY_RUN_ERROR = "Dry-run failed for non-structured resource"


class Outcome(NamedTuple):
    """What Terraform does about one kind of fault in a manifest's fields."""

    severity: Severity
    phase: Phase
    terraform_says: str = ""  # {Type} stands for the value's type


@fast_dataclass(kw_only=True)
class Rule:
    id: str
    summary: str
    check: Callable[[Inventory], Iterable[Finding]]  # it does no I/O, and changes nothing
    # What it must be able to see before its silence means anything.
    needs: Literal["cluster", "dry-run", "schema", "state"] | None = None
    # It infers from what the files lack, which proves nothing unless we have read them all.
    needs_all_files: bool = False
    runs: tuple[Literal["apply", "destroy"], ...] = ("apply",)  # those that it foresees
    outcomes: Mapping[FaultKind, Outcome] = field(default_factory=dict)  # the faults it reports
    symptoms: tuple[Symptom, ...] = ()  # for `diagnose`, `explain` and docs/errors.md

    def severity_of(self, fault: Fault) -> Severity:
        return "warning" if fault.doubt else self.outcomes[fault.kind].severity

    def terraform_says(self, fault: Fault) -> str:
        return self.outcomes[fault.kind].terraform_says.format(Type=kind_of(fault.value).title())
