"""The entry point. Each command is loaded only when it is run."""

from __future__ import annotations

import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from tfk8s_doctor import __version__

_COMMANDS = (
    "check",
    "diagnose",
    "fix",
    "migrate",
    "split",
    "graph",
    "snapshot",
    "explain",
    "hook",
    "server",
)
_INTERRUPTED, _PIPE_CLOSED, _SIGNALLED = 130, 141, 128


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"tfk8s_doctor.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                _flush()
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)
        except BrokenPipeError:
            sys.exit(_PIPE_CLOSED)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            _report(error)
            sys.exit(2)


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Python would flush once more as it exits, and print the failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _report(error: Exception) -> None:
    from tfk8s_doctor.engine.failures import EXPECTED, failure_of
    from tfk8s_doctor.report.page import printable

    if not isinstance(error, EXPECTED):
        raise error
    failure = failure_of(error)
    span = failure.where and failure.where.span
    place = f"{span.path}:{span.line}:{span.column}: " if span else ""
    click.echo(printable(f"error: {place}{failure.message}"), err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tfk8s-doctor")
def cli() -> None:
    """Predict the Kubernetes failures of a Terraform or OpenTofu run, and show the way out."""


def main() -> None:
    # Nearly all that we allocate lives to the end, so frequent collections only cost time.
    gc.set_threshold(1_000_000, 10, 100)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A cancelled CI job gets SIGTERM. Unwinding removes temporary folders and ends workers.
    for ending in filter(None, (signal.SIGTERM, getattr(signal, "SIGHUP", None))):
        signal.signal(ending, lambda number, _: sys.exit(_SIGNALLED + number))
    try:
        cli(prog_name="tfk8s-doctor")
    finally:
        gc.freeze()  # spares the last collection, as Python exits
