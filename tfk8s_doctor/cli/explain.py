"""`tfk8s-doctor explain`"""

from __future__ import annotations

import re
import sys
from difflib import get_close_matches

import click

from tfk8s_doctor.cli.output import terminal_width
from tfk8s_doctor.report.page import Page, printable
from tfk8s_doctor.rules import pages

_FENCE = re.compile(r"^```.*\n", re.MULTILINE)


def _completions(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    return [rule_id for rule_id in pages.rule_ids() if rule_id.startswith(start)]


@click.command()
@click.argument("rule", required=False, shell_complete=_completions)
def command(rule: str | None) -> None:
    """Show a rule's page, or list the rules.

    Each page has an example, why it fails, and how to mend it.
    """
    if rule is None:
        _listing().show(sys.stdout)
    elif rule not in pages.rule_ids():
        raise click.UsageError(f'There is no rule "{printable(rule)}". {_suggestion(rule)}')
    elif sys.stdout.isatty():
        _typeset(pages.page(rule)).show(sys.stdout)
    else:
        sys.stdout.write(pages.page(rule))


def _listing() -> Page:
    page = Page(terminal_width())
    for rule_id in pages.rule_ids():
        page.line((rule_id, "bold"))
        page.prose(pages.summary(rule_id), indent=2)
    page.gap()
    page.prose("`tfk8s-doctor explain RULE` shows an example, why it fails and how to mend it.")
    return page


def _suggestion(given: str) -> str:
    known, given = pages.rule_ids(), given.lower().replace("_", "-")
    near = [rule_id for rule_id in known if given and given in rule_id]
    near = near or get_close_matches(given, known, n=1)
    if not near:
        return "`tfk8s-doctor explain` lists the rules."
    return f"Did you mean {' or '.join(near)}?"


def _typeset(markdown: str) -> Page:
    """Code is not highlighted by syntax: Pygments marks much valid HCL as an error."""
    page = Page(terminal_width())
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
