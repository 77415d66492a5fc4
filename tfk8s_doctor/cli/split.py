"""`tfk8s-doctor split`"""

from __future__ import annotations

import sys

import click

from tfk8s_doctor.cli.checking import relative
from tfk8s_doctor.cli.options import Options, WorldCommand, world_options
from tfk8s_doctor.cli.output import terminal_width
from tfk8s_doctor.cli.session import Examination, Session
from tfk8s_doctor.config.terragrunt import has_terragrunt
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.report.split import json, text
from tfk8s_doctor.report.split_result import split_result
from tfk8s_doctor.rules.registry import in_production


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
    # These bring networkx, which `--help` should not wait for.
    from tfk8s_doctor.remedy.split.output import check_destination
    from tfk8s_doctor.remedy.split.splitter import Splitter

    with Session(options) as session:
        folder = session.only_folder(path)
        if not folder.is_root:
            raise InputError(f"{path} is a module: name the root that calls it")
        if has_terragrunt(folder.directory):
            raise InputError(f"{path} is a Terragrunt unit, which split cannot divide")
        examination = session.examine(folder)
        remaining = _remaining(examination)
        plan, clusters = examination.plan, examination.clusters
        # A suggestion is written in memory too, so that it meets the same obstacles.
        beside = plan.root.directory.resolve() / "layers"
        destination = beside if out is None else check_destination(out, plan.root)
        variables = session.options_for(folder).variables
        splitter = Splitter(
            plan, examination.judge, variables, clusters.assumed, bool(clusters.asked)
        )
        split, output = splitter.split(destination)
    if output and out is not None:
        output.write()
    result = split_result(
        split,
        relative(plan.root.directory),
        out if output else None,
        remaining,
        examination.invocation,
        splitter.secrets,
    )
    if format_name == "json":
        sys.stdout.write(json.render(result))
    else:
        text.render(result, terminal_width()).show(sys.stdout)
    sys.exit(int(not result.complete))


def _remaining(examination: Examination) -> list[Finding]:
    """The errors that no order of applies cures, and so no layers either."""
    left = [
        finding for finding in examination.staging.sequence.remaining if not finding.apply_first
    ]
    left += [finding for finding in examination.findings if finding.adoption]
    if examination.plan.world.state_unseen:
        left = [in_production(finding) for finding in left]
    return [finding for finding in left if finding.severity == "error"]
