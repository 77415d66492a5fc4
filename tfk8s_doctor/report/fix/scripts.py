"""What the sh and PowerShell scripts have in common."""

from __future__ import annotations

import textwrap

from tfk8s_doctor.engine.fixing import Apply, Fix
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.report.page import printable
from tfk8s_doctor.report.way_out import purpose_of, withheld_note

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


def introduction(fix: Fix) -> list[str]:
    lines = comment("Written by tfk8s-doctor fix. Its arguments go to each apply.")
    lines += comment(f"It assumes {fix.state}, and a root where init has been run.")
    return lines + (comment(withheld_note(fix.invocation)) if fix.invocation.withheld else [])


def program_variable(fix: Fix) -> str:
    """In a unit, $TERRAFORM names what Terragrunt runs, which would miss the unit's settings."""
    return "TERRAGRUNT" if fix.invocation.engine == "terragrunt" else "TERRAFORM"


def refusals(fix: Fix) -> list[str]:
    """Why the script must not apply anything."""
    reasons = [f"{loop.message} {loop.advice}" for loop in fix.sequence.loops]
    if fix.errors:
        errors = listed([f"{finding.address} ({finding.rule})" for finding in fix.errors])
        reasons.append(f"No stage or block solves {errors}: `tfk8s-doctor fix` shows what to edit.")
    return list(map(printable, reasons))


def unwritten(fix: Fix) -> str:
    return f"{fix.file} is missing, and the applies need its blocks: run fix again with --write."


def heading(fix: Fix, step: Apply, number: int) -> str:
    total = len(fix.sequence.stages) + 1
    return printable(f"Apply {number} of {total}. {purpose_of(step.stage, total == 1)}.")


def awaited(step: Apply) -> str:
    return printable(listed(step.waits_for))
