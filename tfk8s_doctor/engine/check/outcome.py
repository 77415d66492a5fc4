"""The result of one root's check, as plain data that a worker can return."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import field, replace
from pathlib import Path

from tfk8s_doctor.analysis.needs import needs_of
from tfk8s_doctor.engine.check.ignore_audit import Audit
from tfk8s_doctor.engine.check.ownership import for_their_owner
from tfk8s_doctor.engine.check.unchecked_changes import in_the_change
from tfk8s_doctor.engine.masking.redaction import Redactor
from tfk8s_doctor.engine.result import RootNeed, RootResult
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.remedy.stages.blockers import without_futile_targets
from tfk8s_doctor.rules.roots_need_each_other import on_a_loop
from tfk8s_doctor.system.boundary import folder_above
from tfk8s_doctor.system.reader import Reader
from tfk8s_doctor.system.trace import Seen


class Wait(NamedTuple):
    """One root needs something of another. Each is a name and an environment."""

    waiting: tuple[str, str]
    awaited: tuple[str, str]
    has_findings: bool  # if that is part of a loop


@fast_dataclass
class MaskedOutcome:
    """A root in all of its environments, with what the reports of other roots need of it."""

    result: RootResult
    installs: frozenset[tuple[str, str | None]]
    audit: Audit
    baseline: Path | None
    waits: tuple[Wait, ...]


@fast_dataclass(kw_only=True)
class RootOutcome:
    """Nothing in it is masked yet."""

    result: RootResult  # without its findings
    findings: tuple[Finding, ...] = ()
    remaining: tuple[Finding, ...] = ()
    secrets: frozenset[str] = frozenset()
    installs: frozenset[tuple[str, str | None]] = frozenset()  # custom kinds, by group and kind
    audit: Audit = field(default_factory=Audit)
    baseline: Path | None = None
    world: frozenset[str] = frozenset()  # names the state and the clusters that were seen
    from_world: frozenset[Hashable] = frozenset()  # the errors that the files alone do not give
    # With the root and environment of which each needs something: what holds if that is a loop.
    if_on_loop: tuple[tuple[tuple[str, str], tuple[Finding, ...]], ...] = ()
    seen: Mapping[str, Seen | None] = field(default_factory=dict)  # by its group; see `seen_by`

    @property
    def waits(self) -> list[Wait]:
        name = self.result.root, self.result.environment
        return [Wait(name, other, bool(found)) for other, found in self.if_on_loop]

    @property
    def has_edits(self) -> bool:
        return any(finding.has_edits for finding in self.findings)

    @property
    def has_nothing_to_mask(self) -> bool:
        result = self.result
        quoting = [item for item in result.unchecked if not item.is_own_text]
        told = (self.findings, self.remaining, self.if_on_loop, quoting, result.needs)
        has_values = any(word.startswith("-var=") for word in result.invocation.arguments)
        is_plain = result.sequence.is_plain and not result.sequence.doubts
        return is_plain and not has_values and not any(told)

    def redacted(self, reader: Reader) -> RootResult:
        redactor, result = Redactor(self.secrets, reader), self.result
        unchecked = [
            replace(
                item,
                root=result.root,
                address=redactor.address(item.address),
                reason=redactor.prose(item.reason),
            )
            for item in result.unchecked
        ]
        failure = result.failure
        return replace(
            result,
            failure=failure and replace(failure, message=redactor.prose(failure.message)),
            findings=redactor.diagnostics(self.findings, result.root),
            remaining=redactor.diagnostics(self.remaining, result.root),
            unchecked=tuple(item for item in unchecked if not item.partial),
            partial=tuple(item for item in unchecked if item.partial),
            sequence=redactor.sequence(result.sequence),
            environments=tuple(
                replace(one, sequence=redactor.sequence(one.sequence))
                for one in result.environments
            ),
            needs=tuple(replace(n, subject=redactor.prose(n.subject)) for n in result.needs),
            invocation=redactor.invocation(result.invocation),
        )


def outcome_of(check: RootCheck) -> RootOutcome:
    inventory, staging = check.inventory, check.staging
    findings = for_their_owner(check.policy.as_reported(check.findings), check.plan.root)
    failing = {str(finding.address) for finding in findings if finding.severity == "error"}
    left = [item for item in check.unchecked if item.unanswered or item.address not in failing]
    addresses = {item.address for item in left if not (item.is_chart or item.partial)}
    kinds = [item.installation.custom_kind for item in inventory.installers.configured]
    givers = [f.adoption.from_root for f in findings if f.adoption and f.adoption.from_root]
    result = RootResult(
        check.name,
        unchecked=tuple(in_the_change(inventory, left)),
        objects=len(inventory.declared),
        checked=sum(not addresses or str(o.address) not in addresses for o in inventory.declared),
        state=check.state,
        clusters=check.clusters.names,
        assumed_cluster=check.clusters.assumed_name,
        sequence=staging.sequence,
        invocation=check.invocation,
        suppressed=check.suppressed,
        environment=check.environment.name if check.environment else "",
        needs=tuple(
            dict.fromkeys(RootNeed(need.root, need.subject) for need in needs_of(inventory))
        ),
        moves_within=folder_above([check.name, *givers]) if givers else "",
    )
    outcome = RootOutcome(
        result=result,
        findings=tuple(without_futile_targets(check.plan.graph, findings)),
        remaining=staging.remaining,
        installs=frozenset((k.group, k.kind) for k in kinds if check.plan.root.is_root),
        baseline=check.settings.baseline,
        if_on_loop=tuple(_if_on_loop(check).items()),
    )
    # The search evaluates what no rule needs. An ignore comment may yet be quoted as unused.
    if outcome.has_nothing_to_mask and not check.policy.ignores:
        return outcome
    secrets = inventory.secrets_to_mask() if findings else inventory.secrets.texts
    return replace(outcome, secrets=frozenset(secrets))


def _if_on_loop(check: RootCheck) -> dict[tuple[str, str], tuple[Finding, ...]]:
    waits: dict[tuple[str, str], list[Finding]] = {}
    needs = () if check.plan.world.destroying else needs_of(check.inventory)
    for need in (need for need in needs if need.is_pending):
        found = waits.setdefault((need.root, need.environment), [])
        if check.inventory.declared:  # a root of cloud resources is only a link in the loop
            found += check.policy.sift([on_a_loop(need)])[0]
    return {other: tuple(check.policy.as_reported(found)) for other, found in waits.items()}
