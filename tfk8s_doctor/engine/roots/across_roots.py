"""Findings that need all roots at once. This runs before masking."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from tfk8s_doctor.engine.check.ignore_audit import faults_to_report
from tfk8s_doctor.engine.check.outcome import RootOutcome
from tfk8s_doctor.engine.result import RootResult
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.remedy.root_order import groups_in_order
from tfk8s_doctor.rules.registry import ordered


def with_loops(outcomes: Sequence[RootOutcome]) -> list[RootOutcome]:
    """Adds the findings of roots that wait for each other. Each outcome is of one environment."""
    names = [(outcome.result.root, outcome.result.environment) for outcome in outcomes]
    waits = {name: dict(one.if_on_loop) for name, one in zip(names, outcomes, strict=True)}
    loops = {name: at for at, group in enumerate(groups_in_order(waits)) for name in group}
    return [
        replace(
            outcome,
            findings=(
                *outcome.findings,
                *(
                    f
                    for o, found in waits[name].items()
                    if loops.get(o) == loops[name]
                    for f in found
                ),
            ),
        )
        for name, outcome in zip(names, outcomes, strict=True)
    ]


def across_roots(outcomes: Sequence[RootOutcome]) -> list[RootOutcome]:
    all_checked = not any(outcome.result.failure for outcome in outcomes)
    faults = faults_to_report([outcome.audit for outcome in outcomes], all_checked)
    return [
        replace(
            outcome,
            findings=tuple(ordered([*outcome.findings, *added])),
            result=_naming_installers(outcome.result, outcomes),
        )
        for outcome, added in zip(outcomes, faults, strict=True)
    ]


def _naming_installers(root: RootResult, everyone: Sequence[RootOutcome]) -> RootResult:
    @cache
    def nearest(group: str, kind: str) -> str | None:
        wanted = {(group, kind), (group, None)}
        others = [o.result.root for o in everyone if o.result is not root and o.installs & wanted]
        return min(others, key=lambda n: os.path.relpath(n, root.root).count(".."), default=None)

    def pointed(item: Unchecked) -> Unchecked:
        other = item.wanted_kind and nearest(*item.wanted_kind)
        return replace(item, reason=f"{item.reason}; the root {other} does") if other else item

    return replace(root, unchecked=tuple(map(pointed, root.unchecked)))
