"""What no root can tell alone. This sees all of them, before anything is masked."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from tfk8s_doctor.engine.ignore_audit import faults_to_report
from tfk8s_doctor.engine.outcome import RootOutcome
from tfk8s_doctor.engine.result import RootResult
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.rules.registry import ordered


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
