"""Checks many roots, in parallel where that pays. One broken root hides nothing of the others."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tfk8s_doctor.cli.baseline import BaselineChoice, without_known
from tfk8s_doctor.cli.failures import EXPECTED, failure_of
from tfk8s_doctor.cli.ignore_audit import Audit, audit, with_faults
from tfk8s_doctor.cli.session import Examination, Session
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.report.quoting import Quoter
from tfk8s_doctor.report.result import Failure, Result, RootResult
from tfk8s_doctor.rules.registry import in_production, ordered
from tfk8s_doctor.rules.shared.unchecked import unchecked
from tfk8s_doctor.system.boundary import repository_of

_FEWEST_ROOTS_IN_PARALLEL = 6


class _Checked(NamedTuple):
    result: RootResult
    audit: Audit = Audit()
    baseline: Path | None = None


def check_folders(
    session: Session, folders: Sequence[Folder], baseline: BaselineChoice | None = None
) -> Result:
    done: dict[int, _Checked] = {}
    for position, one in _results(session, folders):
        done[position] = one
        session.progress.roots(len(done), len(folders))
    checked = [done[position] for position in range(len(folders))]
    session.progress.close()
    results = with_faults([one.result for one in checked], [one.audit for one in checked])
    baselines = [one.baseline for one in checked]
    results = without_known(results, baselines, baseline or BaselineChoice())
    live = session.options.live or session.options.snapshot is not None
    return Result(tuple(_with_siblings(root, results) for root in results), live)


def relative(path: Path) -> str:
    return os.path.relpath(path).replace(os.sep, "/")


def _check(session: Session, folder: Folder, folders: Sequence[Folder]) -> _Checked:
    try:
        examination = session.examine(folder)
        result = result_of(examination)
        top = repository_of(folder.directory) or folder.found_under
        whole = top.is_relative_to(folder.found_under) and len(folders) == len(session.found)
        ignores = audit(examination, result.root, top if whole else folder.directory)
        return _Checked(result, ignores, examination.settings.baseline)
    except EXPECTED as error:
        return _Checked(RootResult(relative(folder.directory), failure_of(error)))


def result_of(examination: Examination) -> RootResult:
    """What may be shown of a root: paths are relative, and secrets are masked."""
    plan, survey = examination.plan, examination.survey
    name = relative(plan.root.directory)
    findings = examination.findings
    if plan.world.state_unseen:
        rated = examination.suppression.rated  # a severity that the user has set is final
        findings = ordered([rated(in_production(finding)) for finding in findings])
    sequence = examination.staging.sequence
    failing = {finding.address for finding in findings if finding.severity == "error"}
    left = [
        item
        for item in (*examination.unchecked, *unchecked(survey))
        if item.unanswered or item.address not in failing
    ]
    addresses = {item.address for item in left}
    kinds = (installer.installation.custom_kind for installer in survey.kinds.installers)
    installs = frozenset((kind.group, kind.kind) for kind in kinds)
    quoter = Quoter(plan.secrets.texts)
    return RootResult(
        name,
        findings=tuple(quoter.finding(finding, name) for finding in findings),
        unchecked=tuple(
            replace(
                item,
                root=name,
                address=quoter.address(item.address),
                reason=quoter.prose(item.reason),
            )
            for item in left
        ),
        objects=len(plan.objects),
        checked=sum(found.address not in addresses for found in plan.objects),
        state=examination.state,
        clusters=examination.clusters.names,
        assumed_cluster=examination.clusters.assumed.name,
        sequence=quoter.sequence(sequence, name),
        invocation=quoter.invocation(examination.invocation),
        installs=installs if plan.root.is_root else frozenset(),
        suppressed=examination.suppressed,
    )


def _results(session: Session, folders: Sequence[Folder]) -> Iterator[tuple[int, _Checked]]:
    check = partial(_check, session, folders=folders)
    # Live roots share their connections, and spend their time waiting.
    if len(folders) < _FEWEST_ROOTS_IN_PARALLEL or session.options.live:
        yield from enumerate(map(check, folders))
        return
    from tfk8s_doctor.system.workers import Workers, usable_cores

    cores = usable_cores()
    with Workers(check, folders, cores if cores > 1 else 0) as workers:
        for position, checked in workers.results():
            killed = Failure("the process that checked it was killed, perhaps for lack of memory")
            yield (
                position,
                checked or _Checked(RootResult(relative(folders[position].directory), killed)),
            )


def _with_siblings(root: RootResult, everyone: list[RootResult]) -> RootResult:
    def pointed(item: Unchecked) -> Unchecked:
        if item.wanted_kind is None:
            return item
        wanted = {item.wanted_kind, (item.wanted_kind[0], None)}
        others = [other.root for other in everyone if other is not root and other.installs & wanted]
        nearest = max(
            others, key=lambda name: -os.path.relpath(name, root.root).count(".."), default=None
        )
        return replace(item, reason=f"{item.reason}; the root {nearest} does") if nearest else item

    return replace(root, unchecked=tuple(map(pointed, root.unchecked)))
