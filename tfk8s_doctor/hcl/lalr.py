"""Runs python-hcl2's LALR tables over our tokens, building the tree as it reduces."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from tfk8s_doctor.hcl.build import Build, Notes, builder_for
from tfk8s_doctor.hcl.tokens import END, Token, unexpected

TABLES_PATH = Path(__file__).with_name("tables.json")


class _LalrParser:
    def __init__(self, tables: dict[str, Any]) -> None:
        self._starts: dict[str, list[int]] = tables["starts"]
        self._rows: list[dict[str, int]] = tables["states"]
        self._rules: list[tuple[str, int, Build | None, dict[tuple[int, str], int]]] = [
            (symbol, len(parts), builder_for(name, parts), {})
            for symbol, name, parts in tables["rules"]
        ]

    def parse(self, tokens: Sequence[Token], start: str, notes: Notes) -> Any:
        rows, rules = self._rows, self._rules
        state, last_state = self._starts[start]
        states = [state]
        values: list[Any] = []
        for token in tokens:
            kind = token[0]
            while (action := rows[state].get(kind)) is not None and action < 0:
                symbol, size, build, jumps = rules[~action]
                if build is not None:
                    first = len(values) - size
                    values[first:] = (build(values[first:], notes),)
                    del states[first + 1 :]
                else:
                    del states[-1]
                key = (states[-1], kind)
                state = jumps.get(key) or jumps.setdefault(key, self._jump(symbol, *key))
                states.append(state)
            if action is None:
                if kind == END and state == last_state:
                    break
                raise unexpected(token, rows[state])
            state = action
            states.append(state)
            values.append(token)
        return values[0]

    def _jump(self, symbol: str, below: int, kind: str) -> int:
        """The state after a reduction and after all that follow it only to rename the value.

        An operand climbs nine rules of precedence, which would be most of the parser's work.
        """
        while True:
            state = self._rows[below][symbol]
            action = self._rows[state].get(kind, 0)
            if action >= 0 or self._rules[~action][2] is not None:
                return state
            symbol = self._rules[~action][0]


@cache
def _parser() -> _LalrParser:
    return _LalrParser(json.loads(TABLES_PATH.read_bytes()))


def parse_tokens(tokens: Sequence[Token], start: str) -> Any:
    """The tree for `start`, a rule of the grammar. The tokens finish with END."""
    return _parser().parse(tokens, start, Notes())
