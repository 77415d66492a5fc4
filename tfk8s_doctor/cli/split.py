"""`tfk8s-doctor split`"""

from __future__ import annotations

import sys

import click

from tfk8s_doctor.cli.options import WorldCommand, world_options
from tfk8s_doctor.cli.terminal import TerminalProgress, terminal_width
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.report.split import json, text


@click.command(cls=WorldCommand)
@click.argument("path", default=".", type=click.Path(readable=False))
@click.option("--out", metavar="DIR", help="Write one root per layer in this new or empty folder.")
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text")
@world_options
def command(path: str, out: str | None, format_name: str, options: Options) -> None:
    """Divide a root into layers that each apply without -target.

    Without --out it only suggests them. The source is never changed. The exit status is 0 if the
    layers are complete or none is needed, 1 if something remains, and 2 if the root could not be
    read or DIR could not be used.
    """
    from tfk8s_doctor.engine.split.splitting import split_root  # it brings networkx

    with Run(options, TerminalProgress()) as run:
        result = split_root(run, path, out)
    if format_name == "json":
        sys.stdout.write(json.render(result))
    else:
        text.render(result, terminal_width()).show(sys.stdout)
    sys.exit(int(not result.complete))
