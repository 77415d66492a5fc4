"""`tfk8s-doctor fix`"""

from __future__ import annotations

import sys

import click

from tfk8s_doctor.cli.options import WorldCommand, run_options, world_options
from tfk8s_doctor.cli.terminal import TerminalProgress, terminal_width
from tfk8s_doctor.engine.fix.roots import Fixes, edit_and_fix, fix_path
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.report.fix import json, powershell, scripts, sh
from tfk8s_doctor.report.fix import text as fix_text
from tfk8s_doctor.report.fix.edited import notes_on
from tfk8s_doctor.report.page import printable

_RENDERERS = {"json": json.render, "script": sh.render, "powershell": powershell.render}


@click.command(cls=WorldCommand, short_help="Print the -target sequence and the blocks to add.")
@click.argument("path", default=".", type=click.Path(readable=False))
@click.option("--format", "format_name", type=click.Choice(["text", *_RENDERERS]), default="text")
@click.option("--write", is_flag=True, help="Put the blocks in one new file in each root.")
@click.option("--edit", is_flag=True, help="First make the safe edits in the files.")
@click.option(
    "--diff", is_flag=True, help="Print only a patch: the blocks, and what --edit would do."
)
@run_options
@world_options
def command(
    path: str, format_name: str, write: bool, edit: bool, diff: bool, options: Options
) -> None:
    """Print the -target sequence, and the import, moved and removed blocks.

    PATH is a root module, any file in one, or a folder of roots to apply in order. The exit status
    is 0 if the remedy is complete or none is needed, 1 if something remains that it cannot fix,
    and 2 if the check could not be made, of any root.
    """
    if diff and format_name != "text":
        raise click.UsageError("--diff is a format of its own, so it takes no --format.")
    if diff and edit and write:
        raise click.UsageError("--edit --diff changes no file, so it takes no --write.")
    if edit and options.plan:
        raise click.UsageError("An edit makes a saved plan stale, so --edit takes no --plan.")
    if options.destroy and (edit or write or diff):
        raise click.UsageError(
            "--destroy changes no file, so it takes no --edit, --write or --diff."
        )
    with Run(options, TerminalProgress()) as run:
        if edit and format_name not in ("text", "json"):
            run.roots_at(path)  # a module has no script, and must be refused before it is edited
        fixes = edit_and_fix(run, path, in_memory=diff) if edit else fix_path(run, path)
    if write:
        fixes = fixes.with_blocks_written()
    if format_name == "text" and not diff:
        fix_text.render(fixes, terminal_width()).show(sys.stdout)
    else:
        blocks = map(fix_text.diff, fixes.fixes.values())
        patches = (fixes.edited.patch if fixes.edited else "", *blocks)
        text = "".join(patches) if diff else _RENDERERS[format_name](fixes)
        # As bytes: a script must not depend on the locale, nor get Windows's line ends.
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
        for note in _notes(fixes, diff) if format_name != "json" else ():
            click.echo(printable(note), err=True)
    sys.exit(2 if fixes.failures else 0 if fixes.is_complete else 1)


def _notes(fixes: Fixes, diff: bool) -> list[str]:
    """For standard error, where the output itself is likely to go into a file unread."""
    each = fixes.fixes.values()
    notes = [*(f"error: {reason}" for reason in scripts.refusals(fixes)), *scripts.cautions(fixes)]
    notes += notes_on(fixes.edited, is_patch=diff) if fixes.edited else []
    notes += [f"Wrote {fix_text.path_of_blocks(fix)}." for fix in each if fix.written]
    if not diff and any(fix.blocks and not fix.written for fix in each):
        notes.append("warning: The script needs blocks, and stops until --write has written them.")
    if diff and any(fix.commands for fix in each):
        notes.append("warning: Commands must change the state too: fix without --diff prints them.")
    return notes
