"""`tfk8s-doctor snapshot`"""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

import click

from tfk8s_doctor.cli.options import WorldCommand, run_options, world_options
from tfk8s_doctor.cli.terminal import TerminalProgress, terminal_width
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.engine.snapshots import take_snapshot
from tfk8s_doctor.report.page import Page


@click.command(cls=WorldCommand)
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@click.option(
    "--out",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    default="tfk8s-doctor-snapshot.json",
    show_default=True,
    help="The file to write.",
)
@click.option(
    "--all-crds",
    is_flag=True,
    help="Save the schema of every custom kind, and not only of those in use.",
)
@run_options
@world_options
def command(paths: tuple[str, ...], out: Path, all_crds: bool, options: Options) -> None:
    """Save what --live sees, for machines without credentials.

    The file holds the clusters' answers, and neither a secret nor the state.
    """
    with Run(replace(options, live=True, snapshot=None), TerminalProgress()) as run:
        names, gaps = take_snapshot(run, paths, out, all_crds)
    page = Page(terminal_width())
    page.prose(f"Wrote {out}, with the answers of {', '.join(names)}.")
    for reason in gaps:
        page.prose(reason, lead="Not in it: ", hang=2)
    page.show(sys.stdout)
