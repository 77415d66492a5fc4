"""Where a check's result goes, and the exit status that follows from it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from tfk8s_doctor.cli.terminal import terminal_width
from tfk8s_doctor.engine.check.baselines import BaselineChoice
from tfk8s_doctor.engine.failures import EXPECTED, failure_of
from tfk8s_doctor.engine.result import FailOn, Result
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.report.check import formats, text
from tfk8s_doctor.report.check.published import published
from tfk8s_doctor.report.page import printable
from tfk8s_doctor.system.atomic import write_file

LARGEST_JOB_SUMMARY = 1024 * 1024  # GitHub drops a step's whole summary if it is larger


@fast_dataclass
class Reporting:
    format_name: str
    outputs: tuple[tuple[str, Path], ...]
    fail_on: FailOn
    strict: bool
    verbose: bool

    def deliver(self, result: Result) -> None:
        result = self._as_judged(result)
        for notice in result.notices:
            click.echo(printable(notice), err=True)
        # Files come first, so that a closed pipe costs none of them.
        try:
            for name, path in self.outputs:
                content = self._render(name, result).encode(errors="backslashreplace")
                write_file(path, content, checked=[Path(root.root) for root in result.roots])
        finally:
            if self.format_name == "github":
                _add_job_summary(published(result))
            if self.format_name == "text":
                text.render(result, terminal_width(), verbose=self.verbose).show(sys.stdout)
            else:
                sys.stdout.write(self._render(self.format_name, result))

    def exit_status(self, result: Result) -> int:
        if any(root.failure for root in result.roots):
            return 2
        if self.strict and any(item.unanswered for item in result.unchecked):
            return 2
        further = {
            "warning": result.count("warning"),
            "unchecked": len(self._as_judged(result).unchecked_changes),
        }
        return int(bool(result.count("error") or further.get(self.fail_on)))

    def _as_judged(self, result: Result) -> Result:
        """Without a base revision, the change is all that the run would apply."""
        return replace(result, is_change=True) if self.fail_on == "unchecked" else result

    @contextmanager
    def annotating_failure(self) -> Iterator[None]:
        """Without it, a pull request would show only an exit status."""
        try:
            yield
        except EXPECTED as error:
            if self.format_name == "github" and not isinstance(error, click.ClickException):
                from tfk8s_doctor.report.check.github import stopped

                sys.stdout.write(stopped(failure_of(error)))
            raise

    def _render(self, name: str, result: Result) -> str:
        return formats.render(name, result, verbose=self.verbose, fail_on=self.fail_on)


def _add_job_summary(result: Result) -> None:
    if not (name := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    from tfk8s_doctor.report.check import markdown

    try:
        with Path(name).open("ab") as file:
            room = LARGEST_JOB_SUMMARY - os.fstat(file.fileno()).st_size - 1
            if summary := markdown.render(result, room):
                file.write(f"\n{summary}".encode(errors="backslashreplace"))
    except OSError as error:
        click.echo(printable(f"warning: no job summary was written: {error.strerror}"), err=True)


def _default_format() -> str:
    return "github" if os.environ.get("GITHUB_ACTIONS") == "true" else "text"


def _parse_outputs(
    _context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]
) -> tuple[tuple[str, Path], ...]:
    outputs: dict[str, tuple[str, Path]] = {}
    for item in given:
        name, _, file = item.partition("=")
        if name not in formats.FORMATS or not file:
            choices = ", ".join(formats.FORMATS)
            raise click.BadParameter(f"{item!r} is not FORMAT=FILE, with one of {choices}.")
        if file == "-":
            raise click.BadParameter(f"For standard output, use --format {name}.")
        if outputs.setdefault(os.path.realpath(file), (name, Path(file)))[0] != name:
            raise click.BadParameter(f"{file!r} is named for two formats.")
    return tuple(outputs.values())


_OPTIONS = [
    click.option(
        "--format",
        "format_name",
        type=click.Choice(formats.FORMATS),
        default=_default_format,
        help="For standard output. The default is text, or github under GitHub Actions.",
    ),
    click.option(
        "--output",
        "outputs",
        multiple=True,
        metavar="FORMAT=FILE",
        callback=_parse_outputs,
        help="Also write a report to a file. May be repeated.",
    ),
    click.option(
        "--fail-on",
        type=click.Choice(["error", "warning", "unchecked"]),
        default="error",
        help="What makes the exit status 1: errors, warnings too, or errors and changed objects"
        " that could not be checked.",
    ),
    click.option(
        "--strict", is_flag=True, help="Exit 2 if a cluster or a state left a question open."
    ),
    click.option("--verbose", "-v", is_flag=True, help="List all that was not checked."),
]


def reporting_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Hands the command one `reporting` argument."""

    @wraps(command)
    def gathered(**given: Any) -> Any:
        reporting = Reporting(**{field.name: given.pop(field.name) for field in fields(Reporting)})
        with reporting.annotating_failure():
            return command(reporting=reporting, **given)

    for option in reversed(_OPTIONS):
        gathered = option(gathered)
    return gathered


def baseline_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Hands the command one `baseline` argument, for `entry.check`."""
    file = click.Path(dir_okay=False, readable=False, path_type=Path)

    @click.option("--baseline", type=file, help="Report only the findings that this file lacks.")
    @click.option("--write-baseline", type=file, help="Accept today's findings, in this file.")
    @click.option("--no-baseline", is_flag=True, help="Do not use the baseline of the settings.")
    @wraps(command)
    def gathered(
        baseline: Path | None, write_baseline: Path | None, no_baseline: bool, **given: Any
    ) -> Any:
        if sum(map(bool, (baseline, write_baseline, no_baseline))) > 1:
            raise click.UsageError("Give one of --baseline, --write-baseline and --no-baseline.")
        return command(baseline=BaselineChoice(baseline, write_baseline, no_baseline), **given)

    return gathered
