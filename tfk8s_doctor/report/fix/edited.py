"""Wording for the edits."""

from __future__ import annotations

from tfk8s_doctor.engine.edits.summary import EditSummary
from tfk8s_doctor.engine.result import by_cause
from tfk8s_doctor.report.check.wording import shortened
from tfk8s_doctor.report.page import Page


def add_edited(page: Page, edited: EditSummary) -> None:
    page.prose(edited.headline)
    for first, *others in by_cause(edited.fixed):
        more = f" (and {len(others)} more)" if others else ""
        text = f"{shortened(first.address)}{more}: {first.message}"
        page.prose(text, lead=f"- {first.rule}, ", indent=2, hang=4)
    if edited.uncovered:
        page.prose("Those edits uncovered more, which is fixed too:")
    for rule, address, message in edited.uncovered:
        page.prose(f"{shortened(address)}: {message}", lead=f"- {rule}, ", indent=2, hang=4)


def notes_on(edited: EditSummary, *, is_patch: bool) -> list[str]:
    if not is_patch:
        return [edited.headline]
    masked = "warning: The patch masks a line of {} that may hold a secret, so it will not apply."
    return list(map(masked.format, edited.masked))
