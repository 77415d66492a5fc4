"""What a process that checks again and again carries from one check to the next."""

import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

Stamp: TypeAlias = tuple[int, int, int] | None


class Cancelled(BaseException):
    """Not an `Exception`, which would count as the failure of one root."""


class Memory:
    """It holds what the last whole check used and no more, so it does not grow."""

    def __init__(self) -> None:
        self._earlier: dict[Hashable, Any] = {}
        self._used: dict[Hashable, Any] = {}
        self._stamps: dict[str, Stamp] = {}
        self._is_cancelled: Callable[[], bool] = bool

    def begin(self, is_cancelled: Callable[[], bool]) -> None:
        self._used, self._stamps, self._is_cancelled = {}, {}, is_cancelled

    def finish(self, top: Path) -> None:
        """Only what lies in `top` is watched: the copy of a revision is gone by now."""
        self._earlier, self._used, self._is_cancelled = self._used, {}, bool
        inside = os.path.join(top, "")  # noqa: PTH118
        self._stamps = {p: s for p, s in self._stamps.items() if (p + os.sep).startswith(inside)}

    def stop_if_cancelled(self) -> None:
        if self._is_cancelled():
            raise Cancelled

    def recall(self, key: Hashable) -> Any:
        """What this check has kept, or else the last. The caller must test that it still holds."""
        self.stop_if_cancelled()
        return self._used[key] if key in self._used else self._earlier.get(key)

    def keep(self, key: Hashable, work: object) -> None:
        self._used[key] = work

    def looks_at(self, path: str | Path) -> None:
        """To be called before the file or the folder is read."""
        self.stop_if_cancelled()
        if (name := str(path)) not in self._stamps:
            self._stamps[name] = _stamp(name)

    def disk_has_changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())


def _stamp(path: str) -> Stamp:
    with suppress(OSError, ValueError):
        status = os.stat(path)  # noqa: PTH116 (a Path is slow to make)
        return status.st_mtime_ns, status.st_size, status.st_ino
    return None
