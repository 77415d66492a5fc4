"""`tfk8s-doctor diagnose`"""

from __future__ import annotations

import sys

import click

from tfk8s_doctor.cli.options import WorldCommand, world_options
from tfk8s_doctor.cli.reporting import Reporting, reporting_options
from tfk8s_doctor.cli.terminal import TerminalProgress
from tfk8s_doctor.config.discovery import NoConfigurationError
from tfk8s_doctor.config.logs import read_log
from tfk8s_doctor.engine.diagnosis.diagnosing import diagnose
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.run import Run


@click.command(cls=WorldCommand)
@click.argument("path", default=".", type=click.Path(readable=False))
@click.option(
    "--log", required=True, metavar="FILE", help="The run's output, or - for standard input."
)
@reporting_options
@world_options
def command(path: str, log: str, reporting: Reporting, options: Options) -> None:
    """Name the cause of a run that has failed.

    PATH is the root that was run, or a folder above it. Without Terraform files, each error gets
    its possible causes. The exit status is 1 if a cause is found, and otherwise as for check.
    """
    if log == "-" and options.state == "-":
        raise click.UsageError("Only one of --log and --state can read standard input.")
    errors = read_log(log)
    with Run(options, TerminalProgress()) as run:
        try:
            folders = run.in_environments([path])
        except NoConfigurationError:
            if path != ".":
                raise
            folders = []
        result = diagnose(run, folders, errors)
    reporting.deliver(result)
    sys.exit(reporting.exit_status(result))
