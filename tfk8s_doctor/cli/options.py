"""The options for variables, state and cluster, shared by the planning commands."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from tfk8s_doctor.config.inputs import VariableOption
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.report.page import printable

_HEAD = 4096  # bytes; the keys that give a file away come first
_ORDER = "tfk8s_doctor.variable_order"


class WorldCommand(click.Command):
    """Keeps the order of `--var` and `--var-file`, which click would lose."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, order = self.make_parser(ctx).parse_args(args=list(args))
        ctx.meta[_ORDER] = [item.name for item in order if item.name in ("var", "var_file")]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        paths = ctx.params.get("paths") or [ctx.params.get("path", ".")]
        for notice in filter(None, map(_mistaken_path, paths)):
            click.echo(printable(f"warning: {notice}"), err=True)
        return super().invoke(ctx)


_OPTIONS = [
    click.option(
        "--var", multiple=True, metavar="NAME=VALUE", help="Set a variable, as -var does."
    ),
    click.option("--var-file", multiple=True, metavar="FILE", help="Read variables from a file."),
    click.option("--env", metavar="NAME", help="Take only this one of each root's environments."),
    click.option("--workspace", metavar="NAME", help="The workspace, for its name and its state."),
    click.option(
        "--state", metavar="FILE|-", help="A state, or the output of `terraform show -json`."
    ),
    click.option(
        "--assume-applied",
        multiple=True,
        metavar="ADDRESS",
        help="Take this, and all that it depends on, as applied.",
    ),
    click.option("--first-apply", is_flag=True, help="Start from an empty state."),
    click.option(
        "--since", metavar="REF", help="Take this git revision as applied, where no state is seen."
    ),
    click.option(
        "--live", is_flag=True, help="Ask each provider's cluster, and pull remote state."
    ),
    click.option(
        "--dry-run", is_flag=True, help="With --live, also send dry runs and access reviews."
    ),
    click.option(
        "--kubeconfig", multiple=True, metavar="[ALIAS=]FILE", help="The kubeconfig for --live."
    ),
    click.option(
        "--context", multiple=True, metavar="[ALIAS=]NAME", help="The context for --live."
    ),
    click.option(
        "--allow-exec", is_flag=True, help="Let --live run login programs that the files name."
    ),
    click.option("--snapshot", metavar="FILE", help="Take the clusters' answers from a snapshot."),
    click.option(
        "--kubernetes-version", metavar="1.NN", help="The release to assume without a cluster."
    ),
    click.option(
        "--engine", type=click.Choice(["terraform", "tofu"]), help="Detected if it is not given."
    ),
    click.option(
        "--fetch", is_flag=True, help="Get remote charts, modules and schemas, into the cache."
    ),
    click.option("--fetch-charts", is_flag=True, help="As --fetch, but without modules."),
    click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
]


def run_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Which run to foresee. It goes above `world_options`, which puts these into `options` too."""
    plan = click.option(
        "--plan", metavar="FILE|-", help="A saved plan, as `terraform show -json` prints it."
    )
    destroy = click.option("--destroy", is_flag=True, help="Foresee `terraform destroy` instead.")
    return plan(destroy(command))


def world_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Hands the command one `options` argument. Its class must be `WorldCommand`."""

    @wraps(command)
    def gathered(var: tuple[str, ...], var_file: tuple[str, ...], **given: Any) -> Any:
        values, files = iter(var), iter(var_file)
        given["variables"] = tuple(
            VariableOption("var", next(values))
            if name == "var"
            else VariableOption("var-file", next(files))
            for name in click.get_current_context().meta[_ORDER]
        )
        names = given.keys() & {field.name for field in fields(Options)}
        options = Options(**{name: given.pop(name) for name in names})
        _refuse_contradictions(options)
        return command(options=options, **given)

    for option in reversed(_OPTIONS):
        gathered = option(gathered)
    return gathered


def _refuse_contradictions(options: Options) -> None:
    if options.live and options.snapshot:
        raise click.UsageError("Give --live or --snapshot, not both.")
    if options.dry_run and not options.live:
        raise click.UsageError("--dry-run needs --live.")
    if options.destroy and (options.first_apply or options.dry_run):
        other = "--first-apply" if options.first_apply else "--dry-run"
        raise click.UsageError(f"{other} is for an apply, so --destroy does not take it.")
    if options.plan == "":
        raise click.UsageError("--plan needs a file, or - for standard input.")
    others = {
        "--state": options.state,
        "--since": options.since,
        "--first-apply": options.first_apply,
        "--assume-applied": options.assume_applied,
    }
    for flag, value in others.items():
        if value and options.plan:
            raise click.UsageError(f"A saved plan holds its own state, so --plan takes no {flag}.")
    if options.first_apply and (options.state or options.since):
        raise click.UsageError(
            "--first-apply assumes an empty state, so it takes no --state or --since."
        )


def _mistaken_path(name: str) -> str | None:
    """A hint, if a state or a saved plan is given where a root was expected."""
    path = Path(name)
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            head = file.read(_HEAD)
    except (OSError, ValueError):
        return None
    is_json = head.lstrip().startswith(b"{") and b'"terraform_version"' in head
    if head.startswith(b"PK") and b"tfplan" in head:
        what, option = "a saved plan", "--plan, with its `show -json`"
    elif is_json and (b'"planned_values"' in head or b'"variables"' in head):
        what, option = "a saved plan", f"--plan {name}"
    elif is_json or ".tfstate" in path.name:
        what, option = "a state", f"--state {name}"
    else:
        return None
    return f"{name} is {what}. As PATH it only names the folder to check; did you mean {option}?"
