"""`tfk8s-doctor graph`"""

from __future__ import annotations

import sys

import click

from tfk8s_doctor.cli.options import Options, WorldCommand, world_options
from tfk8s_doctor.cli.session import Session
from tfk8s_doctor.remedy.diagram import diagram_of
from tfk8s_doctor.remedy.fix import FIRST_APPLY_ONLY
from tfk8s_doctor.report.graph import dot, mermaid
from tfk8s_doctor.report.quoting import Quoter

_RENDERERS = {"mermaid": mermaid.render, "dot": dot.render}


@click.command(cls=WorldCommand)
@click.argument("path", default=".", type=click.Path(readable=False))
@click.option("--format", "format_name", type=click.Choice(["tree", *_RENDERERS]), default="tree")
@click.option("--all", "whole", is_flag=True, help="Draw every resource and every edge.")
@world_options
def command(path: str, format_name: str, whole: bool, options: Options) -> None:
    """Draw the resource graph, with its stages and blocking edges.

    PATH is a root module, or any file in one. Only what bears on Kubernetes is drawn, unless
    --all is given.
    """
    with Session(options) as session:
        examination = session.examine(session.only_folder(path))
        staging = examination.staging
        diagram = diagram_of(staging, whole, Quoter(staging.secrets).address)
    if format_name == "tree":
        from tfk8s_doctor.report.graph import tree

        tree.show(diagram, sys.stdout)
    else:
        sys.stdout.buffer.write(_RENDERERS[format_name](diagram).encode())
    if examination.plan.world.state_unseen and staging.sequence.stages:
        click.echo(f"warning: {FIRST_APPLY_ONLY}", err=True)
