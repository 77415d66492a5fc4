"""`tfk8s-doctor explain`"""

from __future__ import annotations

import sys
from difflib import get_close_matches

import click

from tfk8s_doctor.cli.terminal import terminal_width
from tfk8s_doctor.report.explain.text import listing, typeset
from tfk8s_doctor.report.page import printable
from tfk8s_doctor.rules import pages

_UNKNOWN_ERROR = "That is not an error that we know."


def _completions(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    return [rule_id for rule_id in pages.rule_ids() if rule_id.startswith(start)]


@click.command()
@click.argument("words", metavar="[RULE]", nargs=-1, shell_complete=_completions)
def command(words: tuple[str, ...]) -> None:
    """Show a rule's page, or list the rules.

    Each page has an example, why it fails, and how to fix it. In place of RULE, the words of
    Terraform's error list the rules that may be behind it.
    """
    rule = " ".join(words)
    if not words:
        listing(terminal_width()).show(sys.stdout)
    elif rule not in pages.rule_ids():
        _explain_error(rule)
    elif sys.stdout.isatty():
        typeset(pages.page(rule), terminal_width()).show(sys.stdout)
    else:
        sys.stdout.write(pages.page(rule))


def _explain_error(given: str) -> None:
    is_one_word = len(given.split()) < 2
    if is_one_word and (near := _near_rules(given)):
        suggestion = f"Did you mean {' or '.join(near)}?"
        raise click.UsageError(f'There is no rule "{printable(given)}". {suggestion}')
    from tfk8s_doctor.engine.diagnosis.clues import causes_of_words  # it loads all the rules
    from tfk8s_doctor.report.explain.text import causes_page

    if causes := causes_of_words(given):
        causes_page(causes, terminal_width()).show(sys.stdout)
        return
    # An error's text may hold a secret, so it is not repeated.
    problem = f'There is no rule "{printable(given)}".' if is_one_word else _UNKNOWN_ERROR
    raise click.UsageError(f"{problem} `tfk8s-doctor explain` lists the rules.")


def _near_rules(given: str) -> list[str]:
    known, given = pages.rule_ids(), given.lower().replace("_", "-")
    near = [rule_id for rule_id in known if given and given in rule_id]
    return near or get_close_matches(given, known, n=1)
