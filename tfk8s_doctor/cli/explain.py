"""`tfk8s-doctor explain`"""

from __future__ import annotations

import sys
from difflib import get_close_matches

import click

from tfk8s_doctor.cli.output import terminal_width
from tfk8s_doctor.report.page import WIDEST, Page, printable
from tfk8s_doctor.rules import pages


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
    elif rule in pages.rule_ids():
        _show(pages.page(rule))
    else:
        raise click.UsageError(f'There is no rule "{printable(rule)}". {_suggestion(rule)}')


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


def _show(markdown: str) -> None:
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        console = Console(width=min(terminal_width(), WIDEST))
        if console.color_system and not console.no_color:
            # The terminal's own colours read on a light background as on a dark one.
            console.print(Markdown(markdown, code_theme="ansi_dark"))
            return
    sys.stdout.write(markdown)
