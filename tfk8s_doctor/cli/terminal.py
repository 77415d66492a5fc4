"""The terminal's width, and a line of progress that only a terminal gets."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

from tfk8s_doctor.engine.progress import Progress

if TYPE_CHECKING:
    from rich.live import Live

_SECONDS_BEFORE_SHOWING = 0.5


class TerminalProgress(Progress):
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._live: Live | None = None

    def lookups(self, done: int, total: int) -> None:
        self._show(f"Asking the cluster: {done} of {total} look-ups")

    def fetched(self, what: str, done: int, total: int) -> None:
        self._show(f"Fetched {done} of {total} {what}", at_once=done == 0)

    def roots(self, done: int, total: int) -> None:
        if total > 1:
            self._show(f"Checked {done} of {total} roots")

    def _show(self, text: str, at_once: bool = False) -> None:
        is_early = time.monotonic() - self._started < _SECONDS_BEFORE_SHOWING
        if not sys.stderr.isatty() or (is_early and not at_once and self._live is None):
            return
        if self._live is None:
            from rich.console import Console
            from rich.live import Live

            console = Console(stderr=True)
            self._live = Live(
                console=console, transient=True, auto_refresh=False, redirect_stdout=False
            )
            self._live.start()
        self._live.update(text, refresh=True)

    def close(self) -> None:
        if self._live is not None:
            self._live.stop()
            self._live = None


def terminal_width() -> int:
    """A pipe gets 80 columns, so that output is the same wherever it is captured."""
    if not sys.stdout.isatty():
        return 80
    import shutil

    return shutil.get_terminal_size().columns
