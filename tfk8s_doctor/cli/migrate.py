"""`tfk8s-doctor migrate`"""

from __future__ import annotations

import sys

import click

from tfk8s_doctor.cli.options import WorldCommand, world_options
from tfk8s_doctor.cli.terminal import TerminalProgress
from tfk8s_doctor.engine.migrate.migrating import migrate
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.report.migrate import json, text
from tfk8s_doctor.report.page import printable


@click.command(cls=WorldCommand, short_help="Move to the _v1 types and Helm provider 3's syntax.")
@click.argument("path", default=".", type=click.Path(readable=False))
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text")
@click.option("--write", is_flag=True, help="Apply the patch, instead of printing it.")
@click.option("--diff", is_flag=True, help="Print the patch, even with --write.")
@world_options
def command(path: str, format_name: str, write: bool, diff: bool, options: Options) -> None:
    """Rename the deprecated types to _v1 with nothing destroyed, and convert Helm's syntax.

    It takes in every root and module below PATH, and prints a patch. The exit status is 0 if all
    is migrated, 1 if something is left, and 2 if the check could not be made, of any root.
    """
    with Run(options, TerminalProgress()) as run:
        migration = migrate(run, path, write=write)
    if format_name == "json":
        click.echo(json.render(migration), nl=False)
    else:
        if diff or not write:  # as bytes, so that the files' own line ends stay
            sys.stdout.buffer.write(text.patch(migration).encode(errors="surrogateescape"))
            sys.stdout.flush()
        for note in text.notes(migration):
            click.echo(printable(note), err=True)
    sys.exit(2 if migration.failures else 1 if migration.left else 0)
