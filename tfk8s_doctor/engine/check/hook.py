"""Checks the roots that a commit concerns."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tfk8s_doctor.config.affected import ChangedFiles
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.git import Git
from tfk8s_doctor.config.history import deleted_or_repointed, may_matter
from tfk8s_doctor.engine.check.baselines import BaselineChoice
from tfk8s_doctor.engine.check.checking import check_folders
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.progress import Progress
from tfk8s_doctor.engine.result import Result, RootResult
from tfk8s_doctor.engine.roots.selection import select
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.system.boundary import absolute, relative, repository_of
from tfk8s_doctor.system.memory import Memory
from tfk8s_doctor.system.reader import Overlay, Reader

if TYPE_CHECKING:
    from tfk8s_doctor.engine.edits.summary import EditSummary


def check_commit(
    files: Sequence[str],
    options: Options,
    overlay: Overlay | None,
    baseline: BaselineChoice,
    progress: Progress | None,
    memory: Memory | None = None,
) -> Result:
    git, change, options = _commit(files, options, Reader(overlay, memory=memory))
    if not change.paths:
        return Result(())
    with Run(options, progress, overlay=overlay, memory=memory) as run:
        selection = select(change, git.repository, run)
        result = check_folders(run, selection.folders, baseline, selection.around)
    is_blamed = result.findings or result.unchecked_changes
    if options.since == "HEAD" and is_blamed and git.is_merging():
        with Run(replace(options, since="MERGE_HEAD"), overlay=overlay, memory=memory) as run:
            run.adopt(*selection)
            merged = check_folders(run, selection.folders, baseline, selection.around)
        return _without_merged(result, merged)
    return result


def check_outside_git(
    files: Sequence[str],
    options: Options,
    overlay: Overlay | None,
    baseline: BaselineChoice,
    progress: Progress | None,
    memory: Memory | None = None,
) -> Result:
    """The roots below the working directory that use the files, with no revision to compare."""
    with Run(options, progress, overlay=overlay, memory=memory) as run:
        selection = select(ChangedFiles(map(absolute, files), run.reader), Path.cwd(), run)
        return check_folders(run, selection.folders, baseline, selection.around)


def edit_commit(files: Sequence[str], options: Options, reported: Result) -> EditSummary:
    """Only in files that git tracks, since it can neither show nor undo another's edit."""
    from tfk8s_doctor.engine.edits import editing, summary, trees  # slow to import

    git, change, options = _commit(files, options, Reader())
    tracked = {git.repository.resolve() / name for name in git.tracked()}
    shown = {(one.root, one.rule, one.primary.span, one.cause) for one in reported.findings}

    def is_reported(folder: Folder, finding: Finding) -> bool:
        span = finding.primary.span
        span = span._replace(path=span.path and relative(span.path))
        return (relative(folder.directory), finding.rule, span, finding.cause) in shown

    with Run(options) as run:
        folders, around = select(change, git.repository, run)
        sandbox = trees.EditSandbox(run, [*folders, *around], may_edit=tracked.__contains__)
        edited = editing.edits_for(sandbox, set(folders), is_reported)
    editing.write(edited)
    return summary.summary_of(edited)


def _commit(
    files: Sequence[str], options: Options, reader: Reader
) -> tuple[Git, ChangedFiles, Options]:
    if (repository := repository_of(Path.cwd())) is None:
        raise InputError("the hook runs in a git repository; `tfk8s-doctor check` runs anywhere")
    git = Git(repository)
    base = options.since or _base(git)
    paths = [*map(absolute, files), *deleted_or_repointed(git, base, reader)]
    change = ChangedFiles((path for path in paths if may_matter(path.name)), reader)
    return git, change, replace(options, since=None if options.first_apply else base)


def _base(git: Git) -> str:
    """Before a push, and with --from-ref, pre-commit names a range whose changes are committed."""
    start = os.environ.get("PRE_COMMIT_FROM_REF")
    end = os.environ.get("PRE_COMMIT_TO_REF", "HEAD")
    return (git.merge_base(start, end) or start) if start else "HEAD"


def _without_merged(result: Result, merged: Result) -> Result:
    """A merge is not blamed for what the other branch has had all along."""
    other = {root.root: root for root in merged.roots}

    def weight(root: RootResult) -> tuple[bool, int, int, int]:
        errors = sum(finding.severity == "error" for finding in root.findings)
        changes = sum(item.changed for item in root.unchecked)
        return root.failure is not None, errors, len(root.findings), changes

    lighter = (min(root, other.get(root.root, root), key=weight) for root in result.roots)
    return replace(result, roots=tuple(lighter))
