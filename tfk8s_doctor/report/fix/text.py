"""`fix` for a terminal: what to edit, the blocks, and the applies."""

from __future__ import annotations

import os

from tfk8s_doctor.engine.fixing import Fix
from tfk8s_doctor.engine.result import by_cause
from tfk8s_doctor.model.words import counted, listed, sentence
from tfk8s_doctor.remedy.adoption.blocks_file import text_of
from tfk8s_doctor.report.check.text import STYLES, add_entry
from tfk8s_doctor.report.page import Page
from tfk8s_doctor.report.way_out import add_sequence


def path_of_blocks(fix: Fix) -> str:
    return os.path.normpath(f"{fix.invocation.directory}/{fix.file}").replace(os.sep, "/")


def render(fix: Fix, width: int = 80) -> Page:
    page = Page(width)
    if fix.edits:
        page.line(("For you to edit", "bold"))
        for group in by_cause(fix.edits):
            add_entry(page, group)
    if fix.blocks:
        _add_blocks(page, fix)
    if _has_remedy(fix) or fix.sequence.loops:
        page.gap()
        page.line(("The way out", "bold"))
        if fix.commands:
            reasons = list(dict.fromkeys(command.reason for command in fix.commands))
            page.prose(f"{sentence(listed(reasons))}, so commands change the state.", indent=2)
        add_sequence(page, fix.sequence, fix.invocation, fix.commands)
    for caution in fix.cautions:
        page.gap()
        page.prose(caution, lead=("warning: ", STYLES["warning"]), hang=2)
    page.gap()
    page.line((_verdict(fix), "bold green" if fix.is_complete else STYLES["error"]))
    unseen = " Objects that already exist were not looked for: --live does that."
    page.prose(f"Assumed {fix.state}.{'' if fix.looked else unseen}")
    return page


def diff(fix: Fix) -> str:
    """For `git apply` or `patch -p1`. Empty without blocks."""
    if not fix.blocks:
        return ""
    lines = text_of(fix.blocks).split("\n")[:-1]
    path = path_of_blocks(fix) + ("\t" if " " in path_of_blocks(fix) else "")
    head = f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n"
    return head + "".join(f"+{line}\n" for line in lines)


def _add_blocks(page: Page, fix: Fix) -> None:
    blocks, path = counted(len(fix.blocks), "block"), path_of_blocks(fix)
    page.gap()
    title = f"Wrote {blocks} to {path}" if fix.written else f"Add {blocks}: --write makes {path}"
    page.line((title, "bold"))
    page.gap()
    page.code("\n".join(block.text for block in fix.blocks), 2)


def _has_remedy(fix: Fix) -> bool:
    return bool(fix.blocks or fix.commands or fix.sequence.stages or fix.sequence.replaces)


def _verdict(fix: Fix) -> str:
    if fix.sequence.loops:
        return "There is no sequence to run until that is fixed."
    if fix.errors:
        return f"First fix {counted(len(fix.errors), 'error')} that no stage or block solves."
    if fix.sequence.doubts:
        return "That may not be enough: see the warnings."
    if not _has_remedy(fix):
        return "No stages or blocks are needed."
    count = len(fix.steps)
    return f"That takes {count} {'apply' if count == 1 else 'applies'}."
