"""Merges the results of a root's environments into one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from tfk8s_doctor.engine.check.ignore_audit import combined
from tfk8s_doctor.engine.check.outcome import RootOutcome
from tfk8s_doctor.engine.result import EnvironmentResult
from tfk8s_doctor.model.findings import Finding, Unchecked
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.rules.registry import ordered

_WHOSE = "the state or the cluster may be another environment's; --env says whose it is"


def as_one(outcomes: Sequence[RootOutcome], *, is_live: bool) -> RootOutcome:
    if not outcomes[0].result.environment:
        return outcomes[0]
    checked = [outcome for outcome in outcomes if not outcome.result.failure]
    failed = [outcome.result for outcome in outcomes if outcome.result.failure]
    failure = next((result.failure for result in failed), None)
    if failure and (checked or len({result.failure for result in failed}) > 1):
        where = f"in the environment {failed[0].environment}, {failure.message}"
        failure = replace(failure, message=where)
    if not checked:
        return replace(outcomes[0], result=replace(outcomes[0].result, failure=failure))
    unchecked = _unchecked(checked)
    if is_live:  # few people can reach the clusters of all environments
        failure = None
        unchecked += [
            Unchecked(f"the environment {result.environment}", result.failure.message, True)
            for result in failed
            if result.failure
        ]
    first = max(checked, key=_need_of_way_out)
    results = [outcome.result for outcome in checked]
    most = max(result.objects for result in results)
    result = replace(
        first.result,
        failure=failure,
        environments=tuple(EnvironmentResult(r.environment, r.sequence) for r in results),
        unchecked=tuple(unchecked),
        objects=most,
        checked=most - max(result.objects - result.checked for result in results),
        clusters=tuple(dict.fromkeys(name for result in results for name in result.clusters)),
        needs=tuple(dict.fromkeys(need for result in results for need in result.needs)),
        suppressed=max(result.suppressed for result in results),
    )
    return replace(
        first,
        result=result,
        findings=tuple(ordered(_findings(checked))),
        secrets=frozenset().union(*(outcome.secrets for outcome in checked)),
        installs=frozenset().union(*(outcome.installs for outcome in checked)),
        audit=combined([outcome.audit for outcome in checked]),
    )


def keyed(findings: Iterable[Finding]) -> Iterator[tuple[Hashable, Finding]]:
    """Each with what stays equal from one environment to the next, as a name in it does not."""
    seen: Counter[Hashable] = Counter()
    for finding in findings:
        key = (finding.rule, finding.severity, finding.address, finding.primary.span)
        seen[key] += 1
        yield (key, seen[key]), finding


def _need_of_way_out(outcome: RootOutcome) -> tuple[bool, bool]:
    sequence = outcome.result.sequence
    adopts = any(finding.adoption for finding in outcome.findings)
    return bool(sequence.stages or sequence.loops), adopts


def _findings(outcomes: Sequence[RootOutcome]) -> Iterator[Finding]:
    holders: dict[Hashable, list[tuple[RootOutcome, Finding]]] = {}
    for outcome in outcomes:
        for key, finding in keyed(outcome.findings):
            holders.setdefault(key, []).append((outcome, finding))
    for key, found in holders.items():
        finding = replace(found[0][1], environments=tuple(o.result.environment for o, _ in found))
        is_guess = len(found) < len(outcomes) and all(
            key in outcome.from_world and _shares_world(outcome, outcomes) for outcome, _ in found
        )
        yield finding.doubted(_WHOSE) if is_guess else finding


def _shares_world(outcome: RootOutcome, everyone: Sequence[RootOutcome]) -> bool:
    return any(other is not outcome and outcome.world & other.world for other in everyone)


def _unchecked(outcomes: Sequence[RootOutcome]) -> list[Unchecked]:
    names: dict[Unchecked, list[str]] = {}
    for outcome in outcomes:
        for item in dict.fromkeys(outcome.result.unchecked):
            names.setdefault(item, []).append(outcome.result.environment)
    return [
        replace(item, reason=f"in {listed(where)}, {item.reason}")
        if len(where) < len(outcomes)
        else item
        for item, where in names.items()
    ]
