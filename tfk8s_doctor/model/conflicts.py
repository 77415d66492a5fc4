"""What an unfinished git merge leaves in a file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.span import Span

CONFLICT = "this file holds merge-conflict markers; finish the merge"
_MARKER = lazy_pattern(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)


def conflict_marker(text: str) -> int | None:
    """The line of the first one."""
    found = _MARKER.search(text)
    return text.count("\n", 0, found.start()) + 1 if found else None


@contextmanager
def naming_conflicts(text: str, path: str) -> Iterator[None]:
    """Around a parser, which would blame whatever character it stumbled on."""
    try:
        yield
    except InputError:
        if line := conflict_marker(text):
            raise InputError(CONFLICT, Span(path, line, 1, line, 8)) from None
        raise
