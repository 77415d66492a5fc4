"""The one way into the checked tree, which may be a stranger's pull request."""

import codecs
import errno
import functools
import io
import os
import stat
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeAlias, TypeVar

from tfk8s_doctor.model.errors import InputError, TooLargeError
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.boundary import Boundary, real_path
from tfk8s_doctor.system.cache import Cache
from tfk8s_doctor.system.memory import Memory
from tfk8s_doctor.system.stopwatch import Stopwatch
from tfk8s_doctor.system.trace import Look, Trace

LARGEST_FILE = 32 * 1024 * 1024
T = TypeVar("T")
# What files hold in place of what is on disk, such as an editor's unsaved text. None: deleted.
Overlay: TypeAlias = Mapping[Path, bytes | None]


class EncryptedFileError(InputError):
    """git-crypt has locked the file here. Terraform can read it where it runs."""


class Reader:
    """One reader serves a whole run, so that what many roots share is decoded once.

    A file that the user has named may be anywhere. For any other, give the boundary.
    """

    def __init__(
        self,
        overlay: Overlay | None = None,
        cache: Cache | None = None,
        memory: Memory | None = None,
        trace: Trace | None = None,
    ) -> None:
        self.cache = cache  # what outlasts the run
        self.memory = memory  # the same, within a process that checks many times
        self.trace = trace  # of all that is read, where the cache is to keep what follows from it
        self.before_looks: list[Callable[[str], None]] = []  # these make files on demand
        self.in_cel, self.in_helm = Stopwatch(), Stopwatch()  # for the limits of the whole run
        # As on disk, writing follows a link and deleting does not.
        self.overlay = {real_path(p, new is not None): new for p, new in (overlay or {}).items()}
        paths = {p for f, new in self.overlay.items() if new is not None for p in (f, *f.parents)}
        self.added = {path for path in paths if not os.path.lexists(path)}  # files and folders
        self._names = {"", ".", "..", *(path.name for path in (*self.overlay, *self.added))}
        self._real_path = functools.cache(real_path)
        self._listings: dict[str, Mapping[str, bool]] = {}
        self._decoded: dict[Hashable, Any] = {}
        self._traces: dict[Hashable, Trace] = {}  # of each that is decoded
        self._of_roots: dict[Path, Self] = {}

    def for_root(self, directory: Path) -> Self:
        """It has the root's own trace, and shares all else with this one."""
        if self.trace is None:
            return self
        other = copy(self)
        other.trace = self.trace.of_root(directory)
        return self._of_roots.setdefault(directory, other)

    def looks_at(self, path: str | Path, look: Look = "status") -> None:
        """Also for what depends on a path, but does not come to it through this reader."""
        for prepare in self.before_looks:
            prepare(str(path))
        if self.trace:
            self.trace.looks_at(path, look)

    def holds(self, boundary: Boundary, path: Path) -> bool:
        self.looks_at(path, "links")
        return boundary.holds(path)

    def refuse_escape(self, path: Path, boundary: Boundary | None) -> None:
        if boundary:
            self.looks_at(path)
            boundary.refuse_escape(path)

    def spoil_trace(self) -> None:
        if self.trace:
            self.trace.spoil()

    def _overlaid(self, path: str | Path, follow: bool = True) -> Path | None:
        """Its real path, if the overlay has it. Raises OSError if it is deleted there."""
        name = os.path.basename(path) if self.overlay else None  # noqa: PTH119
        if name is None or not (name in self._names or os.path.islink(path)):  # noqa: PTH114
            return None  # resolving a path is slow
        for real in (self._real_path(str(path), one) for one in (False, follow)):
            if self.overlay.get(real, b"") is None:
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
            if real in self.overlay or real in self.added:
                return real
        return None

    def status(self, path: str | Path, follow: bool = True) -> os.stat_result:
        """Raises like `os.stat`. The methods that only ask a question never raise."""
        if self.memory:
            self.memory.looks_at(path)
        self.looks_at(path)
        if (real := self._overlaid(path, follow)) is None:
            return os.stat(path, follow_symlinks=follow)  # noqa: PTH116 (a Path is slow to make)
        data = self.overlay.get(real)
        mode = stat.S_IFDIR | 0o700 if data is None else stat.S_IFREG | 0o600
        return os.stat_result((mode, 0, 0, 1, 0, 0, len(data or b""), 0, 0, 0))

    def _mode(self, path: str | Path, follow: bool = True) -> int:
        try:
            return self.status(path, follow).st_mode
        except (OSError, ValueError):
            return 0

    def exists(self, path: str | Path, follow: bool = False) -> bool:
        """A link that leads nowhere counts, unless it is followed."""
        return bool(self._mode(path, follow))

    def is_file(self, path: str | Path) -> bool:
        return stat.S_ISREG(self._mode(path))

    def is_folder(self, path: str | Path) -> bool:
        return stat.S_ISDIR(self._mode(path))

    def link_target(self, path: str | Path) -> Path | None:
        return Path(path).readlink() if stat.S_ISLNK(self._mode(path, False)) else None

    def permits(self, path: Path, access: int) -> bool:
        return self.exists(path) and (os.access(path, access) or real_path(path) in self.added)

    def listing(self, folder: Path) -> Mapping[str, bool]:
        """The names in order, and whether each is a folder. A link to one is not."""
        self.looks_at(folder, "listing")
        if not (found := self._listings.get(str(folder))):  # a download may yet fill it
            found = self._listings[str(folder)] = self._listing(folder)
        return found

    def forget_listing(self, folder: Path) -> None:
        self._listings.pop(str(folder), None)

    def _listing(self, folder: Path) -> dict[str, bool]:
        found = {}
        if self.memory:
            self.memory.looks_at(folder)
        with suppress(OSError, ValueError), os.scandir(folder) as entries:
            found = {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
        if self.overlay:
            real = real_path(folder)
            found |= {p.name: p not in self.overlay for p in self.added if p.parent == real}
            gone = {p.name for p, data in self.overlay.items() if data is None and p.parent == real}
            found = {name: found[name] for name in found.keys() - gone}
        return dict(sorted(found.items()))

    def walk(self, top: Path, enters: Callable[[Path], bool]) -> Iterator[tuple[Path, list[str]]]:
        """Each folder, with the names of the files and the links in it."""
        pending = [top]
        while pending:
            entries = self.listing(folder := pending.pop())
            yield folder, [name for name in entries if not entries[name]]
            pending += filter(enters, (folder / n for n in [*entries][::-1] if entries[n]))

    def open(self, path: Path) -> BinaryIO:
        """For what may be too large for `read_bytes`, or a pipe. Raises OSError."""
        self.looks_at(path)
        data = self.overlay.get(real) if (real := self._overlaid(path)) else None
        return path.open("rb") if data is None else io.BytesIO(data)

    def read_bytes(self, path: Path, within: Boundary | None = None) -> bytes:
        self.refuse_escape(path, within)
        name = str(path)
        try:
            status = self.status(path)
            if stat.S_ISDIR(status.st_mode):
                raise InputError(f"cannot read {name}: it is a folder", Span(name))
            if not stat.S_ISREG(status.st_mode):  # opening a pipe could wait for ever
                raise InputError(f"cannot read {name}: it is not a regular file", Span(name))
            if status.st_size > LARGEST_FILE:
                message = f"this file is larger than {LARGEST_FILE >> 20} MiB"
                raise TooLargeError(message, Span(name))
            with self.open(path) as file:
                return file.read()
        except (OSError, ValueError) as error:  # ValueError: a NUL in the path
            reason = getattr(error, "strerror", None) or "its name is not valid"
            raise InputError(f"cannot read {name}: {reason}", Span(name)) from None

    def read_text(self, path: Path, within: Boundary | None = None) -> str:
        """A source file as people save it: without a byte-order mark, and with LF for CRLF."""
        self.refuse_escape(path, within)
        return self.decoded(("text", path), lambda: source_text(self.read_bytes(path), str(path)))

    def decoded(self, key: Hashable, decode: Callable[[], T]) -> T:
        """What `decode` gives, worked out once for each key."""
        if self.trace:
            return self._traced(self.trace, key, decode)
        if key not in self._decoded:
            self._decoded[key] = decode()
        result: T = self._decoded[key]
        return result

    def _traced(self, outer: Trace, key: Hashable, decode: Callable[[], T]) -> T:
        """Whoever gets the result depends on all that was read for it."""
        inner = self._traces.get(key) or self._traces.setdefault(key, Trace(outer))
        outer.include(inner)
        if key not in self._decoded:
            self.trace = inner
            try:
                self._decoded[key] = decode()
            finally:
                self.trace = outer
        result: T = self._decoded[key]
        return result


def source_text(data: bytes, name: str) -> str:
    data = data.removeprefix(codecs.BOM_UTF8)
    if data.startswith(b"\0GITCRYPT\0"):
        raise EncryptedFileError("this file is encrypted; run git-crypt unlock", Span(name))
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:2]:
        raise InputError(
            "this file is saved as UTF-16, as PowerShell's > does; save it as UTF-8", Span(name)
        )
    if b"\n" not in data and b"\r" in data.rstrip():  # a comment would swallow all the rest
        raise InputError("this file ends its lines with CR alone; save it with LF", Span(name))
    try:
        return data.decode().replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        lines = data[: error.start].decode().split("\n")
        line, column = len(lines), len(lines[-1]) + 1
        span = Span(name, line, column, line, column + 1)
        raise InputError("this file is not valid UTF-8; save it as UTF-8", span) from None
