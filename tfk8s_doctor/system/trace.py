"""What a piece of work has seen on disk, so that a later run can tell if that still holds.

Only the names of paths that exist are noted, since `fileexists` is often given a secret. That a
path is missing follows from the listing of the last folder on the way to it.
"""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Literal, TypeAlias

from tfk8s_doctor.system.boundary import real_name

# "links": only where the links on the way to it lead.
Look: TypeAlias = Literal["status", "listing", "links"]
Stamped: TypeAlias = tuple[str, str]  # a path, with a slash at its end for a listing; its stamp
Seen: TypeAlias = frozenset[Stamped]
_NO_PATH = ""
_CLOCK_TICK = 20_000_000  # nanoseconds, within which two writes may get the same time
_COARSE_CLOCK_TICK = 2_000_000_000  # where times are whole seconds


class Stamps:
    """Each is taken when it is first asked for. One that proves nothing equals no other."""

    def __init__(self) -> None:
        self.taken: dict[str, str] = {}
        self._looks: dict[tuple[Look, str], Stamped] = {}

    def of(self, name: str) -> Stamped:
        if name not in self.taken:
            self.taken[name] = _of_listing(name) if name.endswith("/") else _of_status(name)
        return name, self.taken[name]

    def for_look(self, look: Look, path: str) -> Stamped:
        if (look, path) not in self._looks:
            there = path
            while not os.path.lexists(there) and there != (above := os.path.dirname(there)):  # noqa: PTH120
                there = above
            is_listed = look == "listing" or (look == "status" and there != path)
            self._looks[look, path] = self.of(f"{there or '.'}/" if is_listed else there or ".")
        return self._looks[look, path]


class Trace:
    def __init__(self, beside: Trace | None = None) -> None:
        """`beside` is any other trace of the same run."""
        self._stamps: Stamps = beside._stamps if beside else Stamps()
        self._roots: dict[Path, Trace] = beside._roots if beside else {}
        self._seen: set[Stamped] = set()
        self._parts: set[Trace] = set()
        self._given: tuple[int, str] | None = None  # how much it had seen by then, and the digest

    def of_root(self, directory: Path) -> Trace:
        """For all of its environments, whichever root's check has it evaluated."""
        return self._roots.get(directory) or self._roots.setdefault(directory, Trace(self))

    def looks_at(self, path: str | Path, look: Look = "status") -> None:
        """To be called before the file or the folder is read."""
        self._seen.add(self._stamps.for_look(look, str(path)))

    def spoil(self) -> None:
        """The work depends on something that has no stamp, such as a time limit."""
        self._stamps.taken[_NO_PATH] = _unique()
        self._seen.add(self._stamps.of(_NO_PATH))

    @property
    def of_whole_run(self) -> Seen:
        """In this process."""
        return frozenset(self._stamps.taken.items())

    def outdated(self, earlier: Iterable[Stamped]) -> set[Stamped]:
        """Those that this run sees otherwise."""
        return {stamped for stamped in earlier if self._stamps.of(stamped[0]) != stamped}

    def include(self, part: Trace) -> None:
        """Also what it goes on to see."""
        self._parts.add(part)


def seen_by(traces: Iterable[Trace]) -> dict[str, Seen | None]:
    """Their parts, each by its digest. None for one that this process has given before.

    Hundreds of roots may share the search of a whole repository, and a worker copies what it gives.
    """
    pending, reached, parts = list(traces), set[Trace](), dict[str, Seen | None]()
    while pending:
        if (trace := pending.pop()) in reached:
            continue
        reached.add(trace)
        pending += trace._parts
        if trace._given and trace._given[0] == len(trace._seen):
            parts.setdefault(trace._given[1], None)
        elif trace._seen:
            digest = sha256(ascii(sorted(trace._seen)).encode()).hexdigest()
            trace._given, parts[digest] = (len(trace._seen), digest), frozenset(trace._seen)
    return parts


def _of_status(path: str) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path is slow to make)
    except (OSError, ValueError):
        return f"{real_name(path)} {os.path.lexists(path)}"
    if stat.S_ISDIR(status.st_mode):
        return f"{real_name(path)} {status.st_mode}"
    # No program can set the time of the last change, as it can that of the last write.
    changed = max(status.st_ctime_ns, status.st_mtime_ns if os.name == "nt" else 0)
    if time.time_ns() - changed < (_CLOCK_TICK if changed % 10**9 else _COARSE_CLOCK_TICK):
        return _unique()
    return f"{real_name(path)} {status.st_ino} {status.st_size} {status.st_mtime_ns} {changed}"


def _of_listing(folder: str) -> str:
    """By its names and not its time, which changes whenever an editor saves a file in it."""
    path = folder.removesuffix("/") or "/"
    try:
        with os.scandir(path) as entries:
            names = sorted((one.name, one.is_dir(follow_symlinks=False)) for one in entries)
    except PermissionError:  # it may yet let us at the files in it
        return _unique()
    except (OSError, ValueError):
        names = []
    return f"{_of_status(path)} {sha256(ascii(names).encode()).hexdigest()}"


def _unique() -> str:
    return os.urandom(16).hex()
