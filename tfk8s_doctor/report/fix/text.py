"""`fix` for a terminal: what to edit, the blocks, and the applies."""

from __future__ import annotations

import os

from tfk8s_doctor.engine.fix.one_root import Fix
from tfk8s_doctor.engine.fix.roots import Fixes
from tfk8s_doctor.engine.result import by_cause
from tfk8s_doctor.model.words import counted, listed, sentence
from tfk8s_doctor.remedy.adoption.blocks_file import text_of
from tfk8s_doctor.remedy.invocation import Invocation
from tfk8s_doctor.remedy.stages.planner import Sequence
from tfk8s_doctor.report.check.text import STYLES, add_entry
from tfk8s_doctor.report.fix import scripts
from tfk8s_doctor.report.fix.edited import add_edited
from tfk8s_doctor.report.page import Page
from tfk8s_doctor.report.way_out import add_sequence, withheld_note


def path_of_blocks(fix: Fix) -> str:
    return os.path.normpath(f"{fix.invocation.directory}/{fix.file}").replace(os.sep, "/")


def render(fixes: Fixes, width: int = 80) -> Page:
    page = Page(width)
    if fixes.edited:
        add_edited(page, fixes.edited)
        if not fixes.fixes:
            page.gap()
            page.prose(f"That leaves {counted(fixes.edited.errors_left, 'error')}.")
            return page
    for name, fix in fixes.fixes.items():
        if not fixes.only and (fix.edits or fix.blocks):
            page.gap()
            page.line((f"== {name} ==", "bold"))
        if fix.edits:
            if fixes.only:
                page.gap()
            page.line(("For you to edit", "bold"))
            for group in by_cause(fix.edits):
                add_entry(page, group)
        if fix.blocks:
            _add_blocks(page, fix)
    if fixes.only:
        _add_way_out(page, fixes.only)
    else:
        _add_applies(page, fixes)
    for caution in scripts.cautions(fixes):
        page.gap()
        page.prose(caution.removeprefix("warning: "), lead=("warning: ", STYLES["warning"]), hang=2)
    page.gap()
    page.line((_verdict(fixes), "bold green" if fixes.is_complete else STYLES["error"]))
    each = fixes.fixes.values()
    unseen = " Objects that already exist were not looked for: --live does that."
    states = listed(list(dict.fromkeys(fix.state for fix in each)))
    page.prose(f"Assumed {states}.{'' if all(fix.looked for fix in each) else unseen}")
    return page


def _add_applies(page: Page, fixes: Fixes) -> None:
    page.gap()
    page.line(("The way out", "bold"))
    if loops := fixes.all_loops:
        add_sequence(page, Sequence(loops=tuple(loops)), Invocation())
        return
    for name in dict.fromkeys(one.root for one in fixes.applies):
        _add_backend(page, fixes.fixes[name])
    for fix, steps in scripts.visits(fixes):
        for heading, step in steps:
            page.prose(heading, indent=2, hang=5)
            if step.waits_for:
                page.prose(f"First wait for {listed(step.waits_for)}.", indent=5)
            for command in step.commands:
                page.command(fix.invocation.words(command.verb, command.operands), 5)
            page.command(fix.invocation.stage_words(fix.sequence, step.stage), 5)
        if fix.invocation.withheld:
            page.prose(withheld_note(fix.invocation), indent=5)
    if fixes.idle:
        page.prose(f"There is nothing to apply in {listed(fixes.idle, 6)}.", indent=2)


def _add_way_out(page: Page, fix: Fix) -> None:
    if _has_remedy(fix) or fix.sequence.loops:
        page.gap()
        page.line(("The way out", "bold"))
        if fix.commands:
            reasons = list(dict.fromkeys(command.reason for command in fix.commands))
            page.prose(f"{sentence(listed(reasons))}, so commands change the state.", indent=2)
        _add_backend(page, fix)
        add_sequence(page, fix.sequence, fix.invocation, fix.commands)


def _add_backend(page: Page, fix: Fix) -> None:
    if fix.guard and fix.guard.needed is not None:
        where = "" if fix.invocation.directory == "." else f" in {fix.invocation.directory}"
        page.prose(f"First run init{where} with the backend of {fix.guard.environment}.", indent=2)


def diff(fix: Fix) -> str:
    """For `git apply` or `patch -p1`. Empty without blocks."""
    return new_file_patch(path_of_blocks(fix), text_of(fix.blocks)) if fix.blocks else ""


def new_file_patch(name: str, text: str) -> str:
    lines = text.split("\n")[:-1]
    path = name + ("\t" if " " in name else "")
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


def _verdict(fixes: Fixes) -> str:
    if fixes.all_loops:
        return "There is no sequence to run until that is fixed."
    if errors := sum(len(fix.errors) for fix in fixes.fixes.values()):
        return f"First fix {counted(errors, 'error')} that no stage or block solves."
    if fixes.failures:
        return f"{counted(len(fixes.failures), 'root')} could not be checked."
    if not fixes.is_complete:
        return "That may not be enough: see the warnings."
    if fixes.only and not _has_remedy(fixes.only):
        return "No stages or blocks are needed."
    count = len(fixes.applies)
    if fixes.verb == "destroy":
        return f"That takes {counted(count, 'run')} of destroy."
    return f"That takes {count} {'apply' if count == 1 else 'applies'}."
