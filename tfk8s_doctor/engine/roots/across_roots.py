"""Findings that need all roots at once."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from tfk8s_doctor.engine.check.ignore_audit import faults_to_report
from tfk8s_doctor.engine.check.outcome import MaskedOutcome, RootOutcome, Wait
from tfk8s_doctor.engine.result import RootResult
from tfk8s_doctor.engine.roots.across_environments import as_one
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.remedy.root_order import groups_in_order
from tfk8s_doctor.rules.registry import ordered
from tfk8s_doctor.system.reader import Reader


def on_loops(waits: Collection[Wait]) -> set[Wait]:
    """Of those that would be findings on a loop, the ones that are on one."""
    if not any(wait.has_findings for wait in waits):
        return set()
    needs: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for wait in waits:
        needs.setdefault(wait.waiting, []).append(wait.awaited)
    loops = {name: at for at, group in enumerate(groups_in_order(needs)) for name in group}
    return {w for w in waits if w.has_findings and loops.get(w.awaited) == loops[w.waiting]}


def with_loops(outcome: RootOutcome, looping: Collection[Wait]) -> RootOutcome:
    """Adds the findings of roots that wait for each other. The outcome is of one environment."""
    pairs = zip(outcome.waits, outcome.if_on_loop, strict=True)
    added = (finding for wait, (_, found) in pairs if wait in looping for finding in found)
    return replace(outcome, findings=(*outcome.findings, *added))


def masked_outcomes(
    by_root: Mapping[Path, Sequence[RootOutcome]],
    others: Iterable[MaskedOutcome],
    reader: Reader,
    *,
    is_live: bool,
) -> dict[Path, MaskedOutcome]:
    """Each root's environments as one, with the ignore comments that no root of the run needs."""
    merged = [as_one(each, is_live=is_live) for each in by_root.values()]
    audits = [one.audit for one in merged] + [one.audit for one in others]
    faults = faults_to_report(audits, not any(one.result.failure for one in merged))
    masked = {}
    for (root, each), one, added in zip(by_root.items(), merged, faults, strict=False):
        result = replace(one, findings=tuple(ordered([*one.findings, *added]))).redacted(reader)
        waits = tuple(wait for outcome in each for wait in outcome.waits)
        masked[root] = MaskedOutcome(result, one.installs, one.audit, one.baseline, waits)
    return masked


def naming_installers(root: RootResult, everyone: Sequence[MaskedOutcome]) -> RootResult:
    @cache
    def nearest(group: str, kind: str) -> str | None:
        wanted = {(group, kind), (group, None)}
        others = [o.result.root for o in everyone if o.result is not root and o.installs & wanted]
        return min(others, key=lambda n: os.path.relpath(n, root.root).count(".."), default=None)

    def pointed(item: Unchecked) -> Unchecked:
        other = item.wanted_kind and nearest(*item.wanted_kind)
        return replace(item, reason=f"{item.reason}; the root {other} does") if other else item

    unchecked, partial = (tuple(map(pointed, own)) for own in (root.unchecked, root.partial))
    return replace(root, unchecked=unchecked, partial=partial)
