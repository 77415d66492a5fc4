"""`tfk8s-doctor fix`"""

from __future__ import annotations

import sys

import click

from tfk8s_doctor.cli.options import WorldCommand, world_options
from tfk8s_doctor.cli.output import terminal_width
from tfk8s_doctor.cli.progress import TerminalProgress
from tfk8s_doctor.engine.fixing import Fix, fix_root, with_blocks_written
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.report.fix import json, powershell, scripts, sh
from tfk8s_doctor.report.fix import text as fix_text
from tfk8s_doctor.report.page import printable

_RENDERERS = {"json": json.render, "script": sh.render, "powershell": powershell.render}


@click.command(cls=WorldCommand, short_help="Print the -target sequence and the blocks to add.")
@click.argument("path", default=".", type=click.Path(readable=False))
@click.option("--format", "format_name", type=click.Choice(["text", *_RENDERERS]), default="text")
@click.option("--write", is_flag=True, help="Put the blocks in one new file in the root.")
@click.option("--diff", is_flag=True, help="Print only the blocks, as a patch.")
@world_options
def command(path: str, format_name: str, write: bool, diff: bool, options: Options) -> None:
    """Print the -target sequence, and the import, moved and removed blocks.

    PATH is a root module, or any file in one. The exit status is 0 if the remedy is complete or
    none is needed, 1 if something remains that it cannot fix, and 2 if the check could not be
    made.
    """
    if diff and format_name != "text":
        raise click.UsageError("--diff is a format of its own, so it takes no --format.")
    with Run(options, TerminalProgress()) as run:
        fix = fix_root(run, path)
    if write:
        fix = with_blocks_written(fix)
    if format_name == "text" and not diff:
        fix_text.render(fix, terminal_width()).show(sys.stdout)
    else:
        text = fix_text.diff(fix) if diff else _RENDERERS[format_name](fix)
        # As bytes: a script must not depend on the locale, nor get Windows's line ends.
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
        for note in _notes(fix, diff) if format_name != "json" else ():
            click.echo(printable(note), err=True)
    sys.exit(0 if fix.is_complete else 1)


def _notes(fix: Fix, diff: bool) -> list[str]:
    """For standard error, where the output itself is likely to go into a file unread."""
    notes = [f"error: {reason}" for reason in scripts.refusals(fix)]
    notes += [f"warning: {caution}" for caution in fix.cautions]
    if fix.written:
        notes.append(f"Wrote {fix_text.path_of_blocks(fix)}.")
    elif fix.blocks and not diff:
        notes.append("warning: The script needs blocks, and stops until --write has written them.")
    if diff and fix.commands:
        notes.append("warning: Commands must change the state too: fix without --diff prints them.")
    return notes
