"""`tfk8s-doctor graph`"""

from __future__ import annotations

import sys

import click

from tfk8s_doctor.cli.options import WorldCommand, world_options
from tfk8s_doctor.cli.terminal import TerminalProgress
from tfk8s_doctor.engine.graphing import graph_path
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.report.graph import dot, mermaid
from tfk8s_doctor.report.page import printable

_RENDERERS = {"mermaid": mermaid.render, "dot": dot.render}


@click.command(cls=WorldCommand)
@click.argument("path", default=".", type=click.Path(readable=False))
@click.option("--format", "format_name", type=click.Choice(["tree", *_RENDERERS]), default="tree")
@click.option("--all", "whole", is_flag=True, help="Draw every resource and every edge.")
@world_options
def command(path: str, format_name: str, whole: bool, options: Options) -> None:
    """Draw the resource graph, with its stages and blocking edges.

    PATH is a root module, any file in one, or a folder of roots. Only what relates to Kubernetes
    is drawn, unless --all is given.
    """
    with Run(options, TerminalProgress()) as run:
        diagram, cautions = graph_path(run, path, whole)
    if format_name == "tree":
        from tfk8s_doctor.report.graph import tree

        tree.show(diagram, sys.stdout)
    else:
        sys.stdout.buffer.write(_RENDERERS[format_name](diagram).encode())
    for caution in cautions:
        click.echo(printable(f"warning: {caution}"), err=True)
