"""`tfk8s-doctor check`"""

from __future__ import annotations

import sys

import click

from tfk8s_doctor.cli.options import WorldCommand, run_options, world_options
from tfk8s_doctor.cli.reporting import Reporting, baseline_options, reporting_options
from tfk8s_doctor.cli.terminal import TerminalProgress
from tfk8s_doctor.engine.check.baselines import BaselineChoice
from tfk8s_doctor.engine.entry import check
from tfk8s_doctor.engine.options import Options


@click.command(cls=WorldCommand)
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@reporting_options
@baseline_options
@run_options
@world_options
def command(
    paths: tuple[str, ...], reporting: Reporting, baseline: BaselineChoice, options: Options
) -> None:
    """Predict what will fail, and show the way out.

    PATH is a root module, a folder above many, or any file in one. The exit status is 0 without
    errors, 1 with errors, and 2 if the check could not be made.
    """
    result = check(paths, options, baseline=baseline, progress=TerminalProgress())
    reporting.deliver(result)
    sys.exit(reporting.exit_status(result))
