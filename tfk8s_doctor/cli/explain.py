"""`tfk8s-doctor explain`"""

from __future__ import annotations

import sys
from difflib import get_close_matches

import click

from tfk8s_doctor.cli.output import terminal_width
from tfk8s_doctor.report.explain.text import listing, typeset
from tfk8s_doctor.report.page import printable
from tfk8s_doctor.rules import pages


def _completions(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    return [rule_id for rule_id in pages.rule_ids() if rule_id.startswith(start)]


@click.command()
@click.argument("rule", required=False, shell_complete=_completions)
def command(rule: str | None) -> None:
    """Show a rule's page, or list the rules.

    Each page has an example, why it fails, and how to fix it.
    """
    if rule is None:
        listing(terminal_width()).show(sys.stdout)
    elif rule not in pages.rule_ids():
        raise click.UsageError(f'There is no rule "{printable(rule)}". {_suggestion(rule)}')
    elif sys.stdout.isatty():
        typeset(pages.page(rule), terminal_width()).show(sys.stdout)
    else:
        sys.stdout.write(pages.page(rule))


def _suggestion(given: str) -> str:
    known, given = pages.rule_ids(), given.lower().replace("_", "-")
    near = [rule_id for rule_id in known if given and given in rule_id]
    near = near or get_close_matches(given, known, n=1)
    if not near:
        return "`tfk8s-doctor explain` lists the rules."
    return f"Did you mean {' or '.join(near)}?"
