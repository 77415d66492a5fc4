"""What the sh and PowerShell scripts have in common."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from tfk8s_doctor.engine.fix.one_root import Apply, Fix
from tfk8s_doctor.engine.fix.roots import Fixes
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.remedy.backend_guard import CONFIRMATION, BackendGuard
from tfk8s_doctor.remedy.invocation import fix_command
from tfk8s_doctor.report.page import printable
from tfk8s_doctor.report.way_out import purpose_of, withheld_note
from tfk8s_doctor.system.boundary import relative

WAIT_SECONDS = 300
PAUSE_SECONDS = 3
# What the provider says, by version, of a kind that the cluster does not serve yet.
MISSING_CRD = (
    "did not recognize GroupVersionKind",
    "Failed to determine GroupVersionResource",
    "Failed to determine resource type from GVK",
    "no matches for kind",
)


def comment(text: str) -> list[str]:
    lines = textwrap.wrap(printable(text), 96, break_long_words=False, break_on_hyphens=False)
    return [f"# {line}" for line in lines]


def introduction(fixes: Fixes) -> list[str]:
    lines = comment(f"Written by tfk8s-doctor fix. Its arguments go to each {fixes.verb}.")
    states = listed(list(dict.fromkeys(fix.state for fix in fixes.fixes.values())))
    where = "a root" if fixes.only else "roots"
    lines += comment(f"It assumes {states}, and {where} where init has been run.")
    notes = (withheld_note(f.invocation) for f in fixes.fixes.values() if f.invocation.withheld)
    return lines + [line for note in dict.fromkeys(notes) for line in comment(note)]


def left_out(fixes: Fixes) -> Iterator[str]:
    for name, failure in fixes.failures.items():
        span = failure.where and failure.where.span
        place = f"{span.path}:{span.line}: " if span else ""
        yield f"{name} is left out, as it cannot be checked: {place}{failure.message}"


def cautions(fixes: Fixes) -> list[str]:
    own = (
        caution if fixes.only else f"{name}: {caution}"
        for name, fix in fixes.fixes.items()
        for caution in fix.cautions
    )
    return [
        printable(f"warning: {caution}") for caution in (*own, *fixes.warnings, *left_out(fixes))
    ]


def below(fixes: Fixes, fix: Fix, name: str = "") -> str:
    """A root's folder, or a file in it, from the folder where the script starts."""
    return os.path.relpath(Path(fix.directory, name), fixes.directory).replace(os.sep, "/")


def visits(fixes: Fixes) -> Iterator[tuple[Fix, list[tuple[str, Apply]]]]:
    """The applies that follow each other in one root, each with its heading."""
    total, verb = len(fixes.applies), fixes.verb
    for name, run in groupby(enumerate(fixes.applies, 1), lambda pair: pair[1].root):
        where = "" if fixes.only else f", in {name}"
        alone = sum(one.root == name for one in fixes.applies) == 1
        headed = []
        for number, (_, step) in run:
            purpose = purpose_of(step.stage, verb, alone)
            heading = f"{verb.capitalize()} {number} of {total}{where}. {purpose}."
            headed.append((printable(heading), step))
        yield fixes.fixes[name], headed


def program_variable(fix: Fix) -> str:
    """In a unit, $TERRAFORM names what Terragrunt runs, which would miss the unit's settings."""
    return "TERRAGRUNT" if fix.invocation.engine == "terragrunt" else "TERRAFORM"


def refusals(fixes: Fixes) -> list[str]:
    """Why the script must not apply anything."""
    reasons = [f"{loop.message} {loop.advice}" for loop in fixes.all_loops]
    if found := [finding for fix in fixes.fixes.values() for finding in fix.errors]:
        errors = listed([f"{finding.address} ({finding.rule})" for finding in found])
        options = dict.fromkeys(o for fix in fixes.fixes.values() for o in fix.invocation.repeated)
        command = fix_command(relative(fixes.directory), options)
        reasons.append(f"No stage or block solves {errors}: `{command}` shows what to edit.")
    return list(map(printable, reasons))


def nothing_done(fixes: Fixes) -> str:
    return f"Nothing was {'destroyed' if fixes.verb == 'destroy' else 'applied'}."


def unwritten(file: str) -> str:
    return f"{file} is missing, and the applies need its blocks: run fix again with --write."


def guarded(fixes: Fixes) -> list[tuple[Fix, BackendGuard]]:
    applied = (fixes.fixes[name] for name in dict.fromkeys(one.root for one in fixes.applies))
    return [(fix, fix.guard) for fix in applied if fix.guard]


def wrong_backend(fix: Fix, guard: BackendGuard) -> str:
    root = "the root" if fix.invocation.directory == "." else fix.invocation.directory
    return printable(
        f"The state that {root} is set up for may not be that of"
        f" {guard.environment}. Run init, or select the workspace, for {guard.environment}. If it"
        f" is the right one, set {CONFIRMATION}={guard.environment}."
    )


def awaited(step: Apply) -> str:
    return printable(listed(step.waits_for))
