"""Forked workers. They inherit all that is loaded, so only their results are copied."""

from __future__ import annotations

import fcntl
import multiprocessing
import os
import pickle
import signal
import struct
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import TYPE_CHECKING, Generic, Self, TypeVar

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess


Item = TypeVar("Item")
Result = TypeVar("Result")


T = TypeVar("T")
_HEADER = struct.Struct("32sQ")  # the key, and the length of the result that follows
_WHOLE_LOG = 0  # the byte that is locked to read or to extend it


def usable_cores() -> int:
    """Only a fork starts fast enough, and it is safe only on Linux and with no other thread."""
    # A process that is itself a worker already shares the cores with its siblings.
    if sys.platform != "linux" or threading.active_count() > 1 or multiprocessing.parent_process():
        return 1
    return len(os.sched_getaffinity(0))


def once(digest: bytes, work: Callable[[], Result]) -> Result:
    """What `work` gives. Of the workers that ask with one SHA-256 digest, only one runs it."""
    shared: SharedResults | None = getattr(multiprocessing.current_process(), "shared", None)
    return shared.once(digest, work) if shared else work()


class Workers(Generic[Item, Result]):
    """They start on entry, and end on exit or with this process.

    Each leads a process group, so that the programs which it has started end with it.
    """

    def __init__(self, work: Callable[[Item], Result], items: Sequence[Item], count: int) -> None:
        self._work = work
        self._items = items
        self._count = count
        self._waiting = deque(range(len(items)))
        self._busy: dict[Connection, int] = {}
        self._alive: dict[Connection, BaseProcess] = {}
        self._scratch: str | None = None  # for their temporary files, which they cannot remove
        self._cleanup = ExitStack()
        self._shared: SharedResults | None = None

    def __enter__(self) -> Self:
        if self._count:
            from tfk8s_doctor.system.workers import SharedResults  # for Linux only

            with suppress(OSError):
                if hasattr(os, "memfd_create"):  # a Python that is built for an old glibc lacks it
                    self._shared = self._cleanup.enter_context(closing(SharedResults()))
                scratch = tempfile.TemporaryDirectory(prefix="tfk8s-doctor-")
                self._scratch = self._cleanup.enter_context(scratch)
        try:
            for _ in range(self._count):
                self._start()
        except BaseException:  # a signal, which `__exit__` would not yet see
            self._cleanup.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def results(self) -> Iterator[tuple[int, Result | None]]:
        """Each item's position and result, as they come. None where its worker died."""
        while self._busy:
            ready = wait(list(self._busy))
            for worker in [one for one in self._busy if one in ready]:
                position, result = self._busy.pop(worker), None
                try:
                    result = worker.recv()
                except (EOFError, OSError):
                    self._end(worker)
                    self._start()
                else:
                    self._assign(worker)
                yield position, result
        # No process could be started for these.
        yield from ((position, self._work(self._items[position])) for position in self._waiting)

    def _start(self) -> None:
        if not self._waiting:
            return
        context = multiprocessing.get_context("fork")
        with suppress(OSError):
            ours, theirs = context.Pipe()
            self._cleanup.enter_context(ours)
            with theirs:
                process = context.Process(target=self._serve, args=(theirs,))
                process.start()
            self._alive[ours] = process
            self._cleanup.callback(self._end, ours)
            self._assign(ours)

    def _end(self, worker: Connection) -> None:
        if (process := self._alive.pop(worker, None)) and process.pid:
            process.kill()
            with suppress(ProcessLookupError):  # it had not yet made its group
                os.killpg(process.pid, signal.SIGKILL)
            process.join()

    def _assign(self, worker: Connection) -> None:
        if self._waiting:
            self._busy[worker] = self._waiting.popleft()
            with suppress(OSError):  # `results` notices that it is gone
                worker.send(self._busy[worker])

    def _serve(self, parent: Connection) -> None:
        # The parent unwinds and reports; a worker just goes.
        os.setpgid(0, 0)
        tempfile.tempdir = self._scratch or tempfile.tempdir
        for name in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(name, signal.SIG_DFL)
        vars(multiprocessing.current_process())["shared"] = self._shared
        threading.Thread(target=_end_with_parent, daemon=True).start()
        while True:
            result = self._work(self._items[parent.recv()])
            try:
                parent.send(result)
            except (RecursionError, OSError):  # too deep to copy, or nobody is listening
                return


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.killpg(0, signal.SIGKILL)


class SharedResults:
    """A log in a file without a name. Make it before the fork."""

    def __init__(self) -> None:
        self._file = os.memfd_create("tfk8s-doctor")
        self._places: dict[bytes, tuple[int, int]] = {}  # each result's length and offset
        self._end = 0

    def close(self) -> None:
        os.close(self._file)

    def once(self, digest: bytes, work: Callable[[], T]) -> T:
        """Whoever asks first does the work, and the others wait for it."""
        with self._locked(1 + int.from_bytes(digest[:7])):
            with self._locked(_WHOLE_LOG):
                self._catch_up()
            if digest in self._places:
                result: T = pickle.loads(os.pread(self._file, *self._places[digest]))
                return result
            result = work()
            data = pickle.dumps(result)
            with self._locked(_WHOLE_LOG):
                self._catch_up()
                os.ftruncate(self._file, self._end)  # a worker may have died while it wrote
                os.pwrite(self._file, _HEADER.pack(digest, len(data)) + data, self._end)
            return result

    def _catch_up(self) -> None:
        size = os.fstat(self._file).st_size
        while (start := self._end + _HEADER.size) <= size:
            digest, length = _HEADER.unpack(os.pread(self._file, _HEADER.size, self._end))
            if start + length > size:
                return
            self._places[digest], self._end = (length, start), start + length

    @contextmanager
    def _locked(self, byte: int) -> Iterator[None]:
        fcntl.lockf(self._file, fcntl.LOCK_EX, 1, byte)
        try:
            yield
        finally:
            fcntl.lockf(self._file, fcntl.LOCK_UN, 1, byte)
