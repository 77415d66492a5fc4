"""The rules that may be behind an error's words."""

from collections.abc import Sequence

from tfk8s_doctor.engine.log_result import PossibleCause
from tfk8s_doctor.report.check.log import add_causes
from tfk8s_doctor.report.page import Page


def causes_page(causes: Sequence[PossibleCause], width: int) -> Page:
    page = Page(width)
    page.line(("Possible causes" if causes[1:] else "Possible cause", "bold"))
    add_causes(page, causes)
    page.gap()
    page.prose(
        f"`tfk8s-doctor explain {'RULE' if causes[1:] else causes[0].rule}` says more. In the root,"
        " `tfk8s-doctor diagnose --log FILE` finds the cause from the files and the run's output."
    )
    return page
