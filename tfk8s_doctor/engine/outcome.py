"""What the check of one root comes to: plain data, so that a worker can hand it over."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from tfk8s_doctor.engine.ignore_audit import Audit
from tfk8s_doctor.engine.redaction import Redactor
from tfk8s_doctor.engine.result import RootResult
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.system.reader import Reader


@dataclass(frozen=True, kw_only=True)
class RootOutcome:
    """Nothing in it is masked yet."""

    result: RootResult  # without its findings
    findings: tuple[Finding, ...] = ()
    remaining: tuple[Finding, ...] = ()
    secrets: frozenset[str] = frozenset()
    installs: frozenset[tuple[str, str | None]] = frozenset()  # custom kinds, by group and kind
    audit: Audit = field(default_factory=Audit)
    baseline: Path | None = None

    def redacted(self, reader: Reader) -> RootResult:
        redactor, result = Redactor(self.secrets, reader), self.result
        unchecked = (
            replace(
                item,
                root=result.root,
                address=redactor.address(item.address),
                reason=redactor.prose(item.reason),
            )
            for item in result.unchecked
        )
        return replace(
            result,
            findings=redactor.diagnostics(self.findings, result.root),
            remaining=redactor.diagnostics(self.remaining, result.root),
            unchecked=tuple(unchecked),
            sequence=redactor.sequence(result.sequence),
            invocation=redactor.invocation(result.invocation),
        )


def outcome_of(check: RootCheck) -> RootOutcome:
    inventory, staging = check.inventory, check.staging
    findings = check.policy.as_reported(check.findings)
    failing = {str(finding.address) for finding in findings if finding.severity == "error"}
    left = [item for item in check.unchecked if item.unanswered or item.address not in failing]
    addresses = {item.address for item in left}
    kinds = [item.installation.custom_kind for item in inventory.installers.configured]
    result = RootResult(
        check.name,
        unchecked=tuple(left),
        objects=len(inventory.declared),
        checked=sum(str(obj.address) not in addresses for obj in inventory.declared),
        state=check.state,
        clusters=check.clusters.names,
        assumed_cluster=check.clusters.assumed.name,
        sequence=staging.sequence,
        invocation=check.invocation,
        suppressed=check.suppressed,
    )
    return RootOutcome(
        result=result,
        findings=tuple(findings),
        remaining=staging.remaining,
        secrets=frozenset(inventory.secrets.texts),
        installs=frozenset((k.group, k.kind) for k in kinds if check.plan.root.is_root),
        baseline=check.settings.baseline,
    )
