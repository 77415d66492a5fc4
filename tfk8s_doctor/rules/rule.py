"""What a rule is, and how it words a finding."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.plan.expansion import Condition
from tfk8s_doctor.plan.survey import Survey

GVK_ERROR = "API did not recognize GroupVersionKind from manifest (CRD may not be installed)"
DRY_RUN_ERROR = "Dry-run failed for non-structured resource"


@dataclass(frozen=True)
class Rule:
    id: str
    summary: str
    check: Callable[[Survey], Iterable[Finding]]


def hedged(
    finding: Finding, conditions: Sequence[Condition] = (), doubts: Iterable[str] = ()
) -> Finding:
    """An error means that Terraform will fail, so any doubt makes it a warning that names it."""
    reasons = list(dict.fromkeys([*map(str, conditions), *doubts]))
    if not reasons:
        return finding
    severity = "warning" if finding.severity == "error" else finding.severity
    message = f"{finding.message} This is not certain: {'; '.join(reasons[:3])}."
    return replace(finding, severity=severity, message=message)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(words: Sequence[str], most: int = 3) -> str:
    if len(words) > most:
        return f"{', '.join(words[:most])} and {len(words) - most} more"
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
