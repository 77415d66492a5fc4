"""The time that a whole run spends on one kind of work."""

import mmap
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    def __init__(self) -> None:
        self._total = memoryview(bytearray(8)).cast("d")

    def share(self) -> None:
        """Lets the workers that are forked later add to the same total.

        There is no lock, which a killed worker could keep: a lost addition only delays a limit.
        """
        shared = memoryview(mmap.mmap(-1, 8)).cast("d")
        shared[0], self._total = self.seconds, shared

    @property
    def seconds(self) -> float:
        return self._total[0]

    @contextmanager
    def running(self) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self._total[0] += time.perf_counter() - started
