"""`tfk8s-doctor check`"""

from __future__ import annotations

import sys

import click

from tfk8s_doctor.cli.checking import check_folders
from tfk8s_doctor.cli.options import Options, WorldCommand, world_options
from tfk8s_doctor.cli.output import terminal_width
from tfk8s_doctor.cli.session import Session
from tfk8s_doctor.report import formats, text
from tfk8s_doctor.report.result import Result


@click.command(cls=WorldCommand)
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@click.option("--format", "format_name", type=click.Choice(formats.FORMATS), default="text")
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning"]),
    default="error",
    help="The lowest severity that makes the exit status 1.",
)
@click.option("--strict", is_flag=True, help="Exit 2 if a cluster or a state left a question open.")
@click.option("--verbose", "-v", is_flag=True, help="List all that was not checked.")
@world_options
def command(
    paths: tuple[str, ...],
    format_name: str,
    fail_on: str,
    strict: bool,
    verbose: bool,
    options: Options,
) -> None:
    """Predict what will fail, and show the way out.

    PATH is a root module, a folder above many, or any file in one. The exit status is 0 without
    errors, 1 with errors, and 2 if the check could not be made.
    """
    with Session(options) as session:
        result = check_folders(session, session.folders(paths))
    if format_name == "text":
        text.render(result, terminal_width(), verbose=verbose).show(sys.stdout)
    else:
        sys.stdout.write(formats.render(format_name, result))
    sys.exit(exit_status(result, fail_on, strict))


def exit_status(result: Result, fail_on: str, strict: bool) -> int:
    if any(root.failure for root in result.roots):
        return 2
    if strict and any(item.unanswered for item in result.unchecked):
        return 2
    return int(bool(result.count("error") or (fail_on == "warning" and result.count("warning"))))
