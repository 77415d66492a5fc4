"""`tfk8s-doctor hook`"""

from __future__ import annotations

import os
import sys
from dataclasses import replace
from pathlib import Path

import click

from tfk8s_doctor.cli.baseline import BaselineChoice, baseline_options
from tfk8s_doctor.cli.checking import check_folders
from tfk8s_doctor.cli.options import Options, WorldCommand, world_options
from tfk8s_doctor.cli.reporting import Reporting, reporting_options
from tfk8s_doctor.cli.selection import adopt, roots_using
from tfk8s_doctor.cli.session import Session
from tfk8s_doctor.config.affected import Change
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.git import Git
from tfk8s_doctor.config.history import deleted_or_repointed, may_matter
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.report.result import Result, RootResult
from tfk8s_doctor.system.boundary import absolute, repository_of


@click.command(cls=WorldCommand)
@click.argument("files", nargs=-1, metavar="[FILE]...", type=click.Path(readable=False))
@reporting_options
@baseline_options
@world_options
def command(
    files: tuple[str, ...], reporting: Reporting, baseline: BaselineChoice, options: Options
) -> None:
    """Check the roots that use the given files, for pre-commit.

    Each root is checked once, with --since HEAD unless told otherwise. Files that were deleted
    since then count too. The exit status is that of `check`.
    """
    if (repository := repository_of(Path.cwd())) is None:
        raise InputError("the hook runs in a git repository; `tfk8s-doctor check` runs anywhere")
    git = Git(repository)
    base = options.since or _base(git)
    paths = [*map(absolute, files), *deleted_or_repointed(git, base)]
    change = Change(path for path in paths if may_matter(path.name))
    result = Result(())
    if change.paths:
        since = None if options.first_apply else base
        with Session(replace(options, since=since)) as session:
            folders = roots_using(change, repository, session)
            result = check_folders(session, folders, baseline)
        if since == "HEAD" and result.findings and git.commit("MERGE_HEAD"):
            result = _without_merged(result, folders, options, baseline)
    if result.roots or reporting.outputs or reporting.format_name not in ("text", "github"):
        reporting.deliver(result)
    sys.exit(reporting.exit_status(result))


def _base(git: Git) -> str:
    """Before a push, and with --from-ref, pre-commit names a range whose changes are committed."""
    start = os.environ.get("PRE_COMMIT_FROM_REF")
    end = os.environ.get("PRE_COMMIT_TO_REF", "HEAD")
    return (git.merge_base(start, end) or start) if start else "HEAD"


def _without_merged(
    result: Result, folders: list[Folder], options: Options, baseline: BaselineChoice
) -> Result:
    """A merge does not bring what the other branch has had all along."""
    with Session(replace(options, since="MERGE_HEAD")) as session:
        adopt(session, folders)
        other = {root.root: root for root in check_folders(session, folders, baseline).roots}

    def weight(root: RootResult) -> tuple[bool, int, int]:
        errors = sum(finding.severity == "error" for finding in root.findings)
        return root.failure is not None, errors, len(root.findings)

    lighter = (min(root, other.get(root.root, root), key=weight) for root in result.roots)
    return replace(result, roots=tuple(lighter))
