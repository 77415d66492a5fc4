"""Writing reports to the terminal and to files."""

from __future__ import annotations

import sys


def terminal_width() -> int:
    """A pipe gets 80 columns, so that output is the same wherever it is captured."""
    if not sys.stdout.isatty():
        return 80
    import shutil

    return shutil.get_terminal_size().columns
