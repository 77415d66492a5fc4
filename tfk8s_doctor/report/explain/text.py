"""The list of rules, and a rule's page, for a terminal."""

import re
from collections.abc import Sequence

from tfk8s_doctor.engine.diagnosis.result import PossibleCause
from tfk8s_doctor.report.check.log import add_causes
from tfk8s_doctor.report.page import Page
from tfk8s_doctor.rules import pages

_FENCE = re.compile(r"^```.*\n", re.MULTILINE)


def listing(width: int) -> Page:
    page = Page(width)
    for rule_id in pages.rule_ids():
        page.line((rule_id, "bold"))
        page.prose(pages.summary(rule_id), indent=2)
    page.gap()
    page.prose("`tfk8s-doctor explain RULE` shows an example, why it fails and how to fix it.")
    return page


def typeset(markdown: str, width: int) -> Page:
    """Code is not highlighted by syntax: Pygments marks much valid HCL as an error."""
    page = Page(width)
    for position, part in enumerate(_FENCE.split(markdown)):
        if position % 2:
            page.gap()
            page.code(part, 4)
            continue
        for paragraph in filter(None, part.strip().split("\n\n")):
            page.gap()
            if paragraph.startswith("#"):
                page.line((paragraph.lstrip("# "), "bold"))
            elif paragraph.startswith("- "):
                for item in paragraph[2:].split("\n- "):
                    page.prose(" ".join(item.split()), lead="- ", indent=2, hang=4)
            else:
                page.prose(paragraph, indent=2)
    return page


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
