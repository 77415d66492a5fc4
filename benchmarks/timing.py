"""Times commands from the start of their process."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Timing(NamedTuple):
    wall: float
    cpu: float  # with that of its workers
    memory: int  # of the largest process, in bytes


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    folder: Path
    environment: Mapping[str, str]
    accepted: tuple[int, ...] = (0,)
    says: str = ""  # a part of its output, which shows that it did the work that is meant
    before: Callable[[], object] = lambda: None

    def run(self) -> Timing:
        self.before()
        with tempfile.TemporaryFile() as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                self.words, cwd=self.folder, env=self.environment, stdout=output, stderr=output
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            said = output.read().decode()
        if process.returncode not in self.accepted or self.says not in said:
            sys.exit(f"{' '.join(self.words)} exited {process.returncode}:\n{said[-2000:]}")
        return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def medians(*commands: Command, runs: int) -> list[Timing]:
    """They take turns, so that a change in the machine's load falls on all of them."""
    turns = [[command.run() for command in commands] for _ in range(runs)]
    return [
        Timing(
            statistics.median(one.wall for one in samples),
            statistics.median(one.cpu for one in samples),
            max(one.memory for one in samples),
        )
        for samples in zip(*turns, strict=True)
    ]
