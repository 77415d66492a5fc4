"""Hides the findings that a baseline accepts, and writes a new one."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from tfk8s_doctor.engine.check.baseline_file import (
    Baseline,
    baseline_text,
    entry_for,
    new_findings,
    read_baseline,
)
from tfk8s_doctor.engine.failures import failure_of
from tfk8s_doctor.engine.result import RootResult
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.words import counted
from tfk8s_doctor.remedy.stages import planner
from tfk8s_doctor.system.atomic import write_file
from tfk8s_doctor.system.boundary import absolute, repository_of
from tfk8s_doctor.system.reader import Reader


@fast_dataclass
class BaselineChoice:
    """By default, each root has the baseline that its settings name."""

    read: Path | None = None
    write: Path | None = None
    none: bool = False


def without_known(
    roots: Sequence[RootResult],
    configured: Sequence[Path | None],
    choice: BaselineChoice,
    reader: Reader,
) -> list[RootResult]:
    """`configured` holds the file that each root's settings name."""
    given = choice.write or choice.read
    if choice.none or not (given or any(configured)):
        return list(roots)
    read = cache(partial(read_baseline, reader=reader))
    if given:
        read(given)  # a bad one stops the run, where a setting's fails only its roots
    results = []
    for root, own in zip(roots, configured, strict=True):
        path = given or own
        try:
            results.append(_sifted(root, path, read(path)) if path and not root.failure else root)
        except InputError as error:
            results.append(RootResult(root.root, failure_of(error)))
    return results


def _sifted(root: RootResult, path: Path, baseline: Baseline) -> RootResult:
    new = new_findings(root.findings, _name_of(root, path), baseline)
    hidden = len(root.findings) - len(new)
    # A new finding's way out must still get past the accepted ones, so it is kept whole.
    needs_way_out = not hidden or any(finding.apply_first for finding in new)
    return replace(
        root,
        findings=tuple(new),
        suppressed=root.suppressed + hidden,
        sequence=root.sequence if needs_way_out else planner.Sequence(),
        environments=tuple(
            one if needs_way_out else replace(one, sequence=planner.Sequence())
            for one in root.environments
        ),
        remaining=root.remaining if needs_way_out else (),
    )


def write_baseline(path: Path, roots: Sequence[RootResult]) -> str:
    """Roots that were not checked, or could not be, keep their entries while they exist."""
    checked = {_name_of(root, path): root for root in roots if not root.failure}
    reader = Reader()  # it is written to the disk
    is_there = reader.exists(path, follow=True) and reader.status(path).st_size
    try:
        old = read_baseline(path, reader) if is_there else Counter()
    except InputError as error:
        raise InputError(f"{error.message}; remove it to write a new one", error.span) from None
    tops = {_top(root, path) for root in roots}
    baseline = Counter(
        {
            entry: count
            for entry, count in old.items()
            if entry.root not in checked and any(reader.exists(t / entry.root) for t in tops)
        }
    )
    baseline.update(entry_for(f, name) for name, root in checked.items() for f in root.findings)
    write_file(path, baseline_text(baseline).encode(), checked=[Path(root.root) for root in roots])
    return f"Wrote {path}, with {counted(baseline.total(), 'finding')}."


def _top(root: RootResult, baseline: Path) -> Path:
    return repository_of(absolute(root.root).resolve()) or baseline.parent.resolve()


def _name_of(root: RootResult, baseline: Path) -> str:
    """The same from any working directory, and wherever the repository is checked out."""
    return Path(os.path.relpath(absolute(root.root).resolve(), _top(root, baseline))).as_posix()
