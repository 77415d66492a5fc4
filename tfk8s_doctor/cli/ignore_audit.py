"""Which ignore comments to report. Modules are shared, so no root can tell that alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tfk8s_doctor.cli.session import Examination
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.report.quoting import Quoter
from tfk8s_doctor.report.result import RootResult
from tfk8s_doctor.rules import unused_ignore
from tfk8s_doctor.rules.registry import RULES, ordered


@dataclass(frozen=True)
class Audit:
    """What one root has to say of the comments in its files, by their place."""

    faults: dict[Span, Finding] = field(default_factory=dict)
    needed: frozenset[Span] = frozenset()  # those that hide something here, or may
    shared: frozenset[Span] = frozenset()  # the faults that another root could prove wrong


def audit(examination: Examination, name: str, reach: Path) -> Audit:
    """Call it once the stages are planned, since an ignore may be needed only in a later one.

    Every root that could use a file below `reach` is part of this run.
    """
    suppression, survey, root = examination.suppression, examination.survey, examination.plan.root
    if not suppression.ignores:
        return Audit()
    faults = list(unused_ignore.mistaken(suppression.ignores, RULES.keys()))
    settled = suppression.used | {finding.primary.span for finding in faults}
    idle = [
        ignore
        for ignore in suppression.ignores
        if ignore.span not in settled
        and Path(ignore.span.path).is_relative_to(reach)
        and unused_ignore.can_be_judged(ignore, survey)
    ]
    if idle:
        examination.rehearse_first_apply()
    faults += [unused_ignore.stale(one) for one in idle if one.span not in suppression.used]
    # A downloaded module is not the user's to edit.
    own = [f for f in faults if not Path(f.primary.span.path).is_relative_to(root.data_dir)]
    quoter = Quoter(examination.plan.secrets.texts)
    shown = {_place(f.primary.span): quoter.finding(f, name) for f in suppression.sift(own)[0]}
    faulty = {finding.primary.span for finding in faults}
    needed = {ignore.span for ignore in suppression.ignores} - faulty
    shared = (one.span for one in idle if Path(one.span.path).parent != root.directory)
    return Audit(shown, frozenset(map(_place, needed)), frozenset(map(_place, shared)))


def with_faults(roots: Sequence[RootResult], audits: Sequence[Audit]) -> list[RootResult]:
    """Each comment is reported once, under the first root that reads it."""
    done = {place for own in audits for place in own.needed}
    if any(root.failure for root in roots):
        done.update(place for own in audits for place in own.shared)
    results = []
    for root, own in zip(roots, audits, strict=True):
        added = [finding for place, finding in own.faults.items() if place not in done]
        done.update(own.faults)
        findings = tuple(ordered([*root.findings, *added])) if added else root.findings
        results.append(replace(root, findings=findings))
    return results


def _place(span: Span) -> Span:
    return span._replace(path=str(Path(span.path).resolve()))
