"""What a check finds. All of it is plain data, so that it can cross between processes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from tfk8s_doctor.model.span import Span

Severity: TypeAlias = Literal["error", "warning", "note"]
Phase: TypeAlias = Literal["plan", "apply"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True)
class Label:
    span: Span
    text: str
    source: str | None = None  # the line, without secrets; filled in once the rules have run


@dataclass(frozen=True)
class Adoption:
    """An object that exists, and that the finding's address should take over."""

    import_id: str | None  # None where we cannot spell it
    owner: str | None = None  # who else manages it
    from_address: str | None = None  # where the state holds it now


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    phase: Phase
    address: str
    message: str
    primary: Label
    related: tuple[Label, ...] = ()
    terraform_says: str = ""
    advice: str = ""
    replacement: str | None = None  # HCL or YAML, ready to paste
    apply_first: tuple[str, ...] = ()
    # What must be waited for after `apply_first` has returned, such as "the Issuer CRD".
    arrives_late: str | None = None
    adoption: Adoption | None = None
    # Findings of one rule with the same cause are one entry in the text report.
    cause: str = ""
    first_apply_only: bool = False
    root: str = ""


@dataclass(frozen=True)
class Unchecked:
    address: str
    reason: str
    # A cluster or a state was asked and gave no answer, which `--strict` does not accept.
    unanswered: bool = False
    # The custom kind that nothing in this root installs, as group and kind.
    wanted_kind: tuple[str, str] | None = None
    root: str = ""
