"""Results that forked workers share. They stay in memory, since they may hold secrets."""

from __future__ import annotations

import fcntl
import os
import pickle
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
_HEADER = struct.Struct("32sQ")  # the key, and the length of the result that follows
_WHOLE_LOG = 0  # the byte that is locked to read or to extend it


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
