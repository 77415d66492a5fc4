"""`tfk8s-doctor hook`"""

from __future__ import annotations

import sys
from functools import partial

import click

from tfk8s_doctor.cli.options import WorldCommand, world_options
from tfk8s_doctor.cli.reporting import Reporting, baseline_options, reporting_options
from tfk8s_doctor.cli.terminal import TerminalProgress
from tfk8s_doctor.engine.check.baselines import BaselineChoice
from tfk8s_doctor.engine.check.hook import edit_commit
from tfk8s_doctor.engine.entry import check
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.report.page import printable


@click.command(cls=WorldCommand)
@click.argument("files", nargs=-1, metavar="[FILE]...", type=click.Path(readable=False))
@click.option("--edit", is_flag=True, help="First make the safe edits, as fix --edit does.")
@reporting_options
@baseline_options
@world_options
def command(
    files: tuple[str, ...],
    edit: bool,
    reporting: Reporting,
    baseline: BaselineChoice,
    options: Options,
) -> None:
    """Check the roots that use the given files, for pre-commit.

    Each root is checked once, with --since HEAD unless told otherwise. Files that were deleted
    since then count too. The exit status is that of `check`.
    """
    checked = partial(check, options=options, baseline=baseline, as_commit=True)
    result = checked(files, progress=TerminalProgress())
    has_edits = edit and any(finding.is_fixable for finding in result.findings)
    if has_edits and (edited := edit_commit(files, options, result)).files:
        click.echo(printable(edited.headline), err=True)
        result = checked(files + edited.files, progress=TerminalProgress())
    if result.roots or reporting.outputs or reporting.format_name not in ("text", "github"):
        reporting.deliver(result)
    sys.exit(reporting.exit_status(result))
