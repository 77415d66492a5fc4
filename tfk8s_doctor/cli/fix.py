"""`tfk8s-doctor fix`"""

from __future__ import annotations

import os
import sys
from dataclasses import replace
from pathlib import Path

import click

from tfk8s_doctor.cli.options import Options, WorldCommand, world_options
from tfk8s_doctor.cli.output import terminal_width
from tfk8s_doctor.cli.session import Examination, Session
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.remedy.abilities import abilities_of, program_version
from tfk8s_doctor.remedy.adoption import blocks_file
from tfk8s_doctor.remedy.fix import Fix, plan_fix
from tfk8s_doctor.report.fix import json, powershell, scripts, sh
from tfk8s_doctor.report.fix import text as fix_text
from tfk8s_doctor.report.page import printable
from tfk8s_doctor.report.pasting import ready_to_paste
from tfk8s_doctor.report.quoting import Quoter
from tfk8s_doctor.rules.registry import in_production, ordered
from tfk8s_doctor.rules.rule import listed
from tfk8s_doctor.rules.shared.unchecked import unchecked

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
    none is needed, 1 if something remains that it cannot mend, and 2 if the check could not be
    made.
    """
    if diff and format_name != "text":
        raise click.UsageError("--diff is a format of its own, so it takes no --format.")
    with Session(options) as session:
        folder = session.only_folder(path)
        if not folder.is_root:
            name = os.path.relpath(folder.directory)
            raise InputError(f"{name} is a module, not a root: name a root that calls it")
        fix = _fix_for(session.examine(folder), session)
    if write and fix.blocks:
        blocks_file.create(Path(fix.directory, fix.file), blocks_file.text_of(fix.blocks))
        fix = replace(fix, written=True)
    if format_name == "text" and not diff:
        fix_text.render(fix, terminal_width()).show(sys.stdout)
    else:
        text = fix_text.diff(fix) if diff else _RENDERERS[format_name](fix)
        # As bytes: a script must not depend on the locale, nor get Windows's line ends.
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
        for note in _notes(fix, diff) if format_name != "json" else ():
            click.echo(printable(note), err=True)
    sys.exit(0 if fix.is_complete else 1)


def _fix_for(examination: Examination, session: Session) -> Fix:
    """What may be shown: paths are relative, and secrets are masked."""
    options, root, staging = session.options, examination.plan.root, examination.staging
    matters = staging.takeovers or any(stage.excludes for stage in staging.sequence.stages)
    version = program_version(root, session.environment) if options.live and matters else None
    looked = options.live or options.snapshot is not None
    abilities = abilities_of(root, version)
    fix = plan_fix(staging, examination.invocation, abilities, examination.state, looked)
    if examination.plan.world.state_unseen:
        edits = [examination.suppression.rated(in_production(finding)) for finding in fix.edits]
        fix = replace(fix, edits=tuple(ordered(edits)))
    quoter = Quoter(staging.secrets)
    name = fix.invocation.directory.replace(os.sep, "/")
    unanswered: dict[str, list[str]] = {}
    for item in (*examination.unchecked, *unchecked(examination.survey)):
        if item.unanswered:
            unanswered.setdefault(item.reason, []).append(item.address)
    gaps = (
        f"The remedy may lack something for {listed(a, 2)}: {r}." for r, a in unanswered.items()
    )
    return replace(
        fix,
        invocation=quoter.invocation(fix.invocation),
        sequence=quoter.sequence(fix.sequence, name),
        edits=tuple(ready_to_paste(quoter.finding(finding, name)) for finding in fix.edits),
        cautions=tuple(map(quoter.prose, (*fix.cautions, *gaps))),
    )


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
