"""`tfk8s-doctor snapshot`"""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

import click

from tfk8s_doctor.cli.checking import result_of
from tfk8s_doctor.cli.options import Options, WorldCommand, world_options
from tfk8s_doctor.cli.output import terminal_width
from tfk8s_doctor.cli.session import Session
from tfk8s_doctor.kube.cluster import ClusterView, Questions
from tfk8s_doctor.kube.snapshot import write_snapshot
from tfk8s_doctor.model.errors import InputError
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
@world_options
def command(paths: tuple[str, ...], out: Path, options: Options) -> None:
    """Save what --live sees, for machines without credentials.

    The file holds the clusters' answers, and neither a secret nor the state.
    """
    entries: dict[str, tuple[ClusterView, Questions]] = {}
    gaps: dict[str, None] = {}
    with Session(replace(options, live=True, snapshot=None)) as session:
        for folder in session.folders(paths):
            examination = session.examine(folder)
            result = result_of(examination)  # the later stages have questions of their own
            entries |= examination.clusters.recordings()
            gaps |= {item.reason: None for item in result.unchecked if item.unanswered}
    if not entries:
        raise InputError(next(iter(gaps), "no provider here leads to a cluster that can be asked"))
    write_snapshot(out, entries)
    page = Page(terminal_width())
    names = dict.fromkeys(view.name for view, _ in entries.values())
    page.prose(f"Wrote {out}, with the answers of {', '.join(names)}.")
    for reason in gaps:
        page.prose(reason, lead="Not in it: ", hang=2)
    page.show(sys.stdout)
