"""Which ignore comments to report. Modules are shared, so no root can tell that alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import field
from pathlib import Path

from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.rules import unused_ignore
from tfk8s_doctor.rules.registry import RULES


@fast_dataclass
class Audit:
    """One root's verdict on each ignore comment in its files, by location."""

    faults: dict[Span, Finding] = field(default_factory=dict)
    needed: frozenset[Span] = frozenset()  # those that hide something here, or may
    shared: frozenset[Span] = frozenset()  # the faults that another root could prove wrong


def audit(check: RootCheck, reach: Path) -> Audit:
    """Call it once the stages are planned, since an ignore may be needed only in a later one.

    Every root that could use a file below `reach` is part of this run.
    """
    policy, inventory, root = check.policy, check.inventory, check.plan.root
    if not policy.ignores:
        return Audit()
    faults = list(unused_ignore.mistaken(policy.ignores, RULES.keys()))
    settled = policy.used | {finding.primary.span for finding in faults}
    idle = [
        ignore
        for ignore in policy.ignores
        if ignore.span not in settled
        and Path(ignore.span.path).is_relative_to(reach)
        and unused_ignore.can_be_judged(ignore, RULES[ignore.rule], inventory)
    ]
    if idle:
        check.rehearse_first_apply()
    faults += [unused_ignore.stale(one) for one in idle if one.span not in policy.used]
    # A downloaded module is not the user's to edit.
    theirs = {root.data_dir, *(node.package for node in root.tree.walk() if node.package)}
    own = [f for f in faults if theirs.isdisjoint(Path(f.primary.span.path).parents)]
    shown = {_place(f.primary.span): f for f in policy.sift(own)[0]}
    faulty = {finding.primary.span for finding in faults}
    needed = {ignore.span for ignore in policy.ignores} - faulty
    shared = (one.span for one in idle if Path(one.span.path).parent != root.directory)
    return Audit(shown, frozenset(map(_place, needed)), frozenset(map(_place, shared)))


def combined(audits: Sequence[Audit]) -> Audit:
    """Those of one root's environments: a comment is needed if any of them needs it."""
    return Audit(
        {place: finding for own in audits for place, finding in own.faults.items()},
        frozenset().union(*(own.needed for own in audits)),
        frozenset().union(*(own.shared for own in audits)),
    )


def faults_to_report(audits: Sequence[Audit], all_checked: bool) -> Iterator[list[Finding]]:
    """For each root. A comment is reported once, under the first root that reads it."""
    done = {place for own in audits for place in own.needed}
    if not all_checked:
        done.update(place for own in audits for place in own.shared)
    for own in audits:
        yield [finding for place, finding in own.faults.items() if place not in done]
        done.update(own.faults)


def _place(span: Span) -> Span:
    return span._replace(path=str(Path(span.path).resolve()))
