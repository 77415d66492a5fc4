"""Parsing HCL's native syntax."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from tfk8s_doctor.hcl.build import check_height
from tfk8s_doctor.hcl.lalr import parse_tokens
from tfk8s_doctor.hcl.scan import Scanner
from tfk8s_doctor.hcl.syntax import Expression, File
from tfk8s_doctor.hcl.tokens import Token
from tfk8s_doctor.model.conflicts import naming_conflicts
from tfk8s_doctor.model.span import Span

_MANY_OBJECTS = 500_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """Trees hold no cycles, and looking for some would double the time to build them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > _MANY_OBJECTS:  # they count as old, so it does not look at once
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


def parse_file(text: str, path: str) -> File:
    with collector_paused(), naming_conflicts(text, path):
        scanner = Scanner(text, path)
        return File(path, parse_tokens(scanner.body(), "start"), tuple(scanner.comments))


def parse_expression(text: str, path: str, within: Span | None = None) -> Expression:
    """`within` is the JSON string that the text was decoded from, if any."""
    with collector_paused():
        return _expression(Scanner(text, path, within).expression())


def parse_template(text: str, path: str, within: Span | None = None) -> Expression:
    """A template file. One that is a lone interpolation gives that value, unconverted."""
    with collector_paused():
        return _expression(Scanner(text, path, within).template())


def _expression(tokens: list[Token]) -> Expression:
    expression: Expression = parse_tokens(tokens, "expression")
    check_height(expression)
    return expression
