"""Compiles python-hcl2's grammar into tables.json: `python -m scripts.generate_parser_tables`.

Compiling takes seconds and importing lark longer than a small check, so the result is shipped.
"""

import json
from importlib.resources import files
from typing import Any

from lark import Lark
from lark.parsers.lalr_analysis import Shift

from tfk8s_doctor.hcl.lalr import TABLES_PATH

STARTS = ("start", "expression")
# The scanner settles newlines, comments, escapes and `~` itself, opens every kind of template
# with a quote, and calls a word a keyword only where it is one.
_NEVER_SCANNED = {
    "NL_OR_COMMENT",
    "STRIP_MARKER",
    "ESCAPED_INTERPOLATION",
    "ESCAPED_DIRECTIVE",
    "HEREDOC_TEMPLATE",
    "HEREDOC_TEMPLATE_TRIM",
    "COLONS",
    "FOR_EACH",
    "TRUE",
    "FALSE",
    "NULL",
}


def compile_grammar() -> dict[str, Any]:
    """The LALR tables. An action is a state to enter or, if negative, `~rule` to reduce by."""
    grammar = (files("hcl2") / "hcl2.lark").read_text(encoding="utf-8")
    table = Lark(grammar, parser="lalr", start=list(STARTS)).parser.parser.parser.parse_table
    unused = _NEVER_SCANNED | {"new_line_or_comment"}
    # lark's numbering varies from run to run, so states are numbered in the order they are met.
    states = [table.start_states[start] for start in STARTS]
    rules: list[tuple[str, str, list[str]]] = []
    rows: list[dict[str, int]] = []
    while len(rows) < len(states):
        row = {}
        for symbol, (action, target) in sorted(table.states[states[len(rows)]].items()):
            if symbol in unused:
                continue
            row[symbol] = (
                _place(states, target) if action is Shift else ~_place(rules, _rule(target))
            )
        rows.append(row)
    return {
        "about": "Generated from the grammar of python-hcl2 (MIT licence, Amplify Education).",
        "starts": {
            start: [states.index(table.start_states[start]), states.index(table.end_states[start])]
            for start in STARTS
        },
        "rules": [list(rule) for rule in rules],
        "states": rows,
    }


def _rule(rule: Any) -> tuple[str, str, list[str]]:
    symbols = [str(symbol.name) for symbol in rule.expansion]
    return str(rule.origin.name), str(rule.alias or rule.origin.name), symbols


def _place(items: list[Any], item: object) -> int:
    if item not in items:
        items.append(item)
    return items.index(item)


if __name__ == "__main__":
    TABLES_PATH.write_text(json.dumps(compile_grammar(), separators=(",", ":")) + "\n")
