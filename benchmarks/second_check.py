"""What the cache spares a `check` of real repositories: python -m benchmarks.second_check FOLDER...

Each is copied first. Exits 1 if a second check with objects takes more than 0.35 of the first.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.repositories import report_of
from benchmarks.timing import Command, medians

RUNS = 5
MOST = 0.35
_KUBERNETES = re.compile(rb'^resource "(?:kubernetes|helm|kubectl)_', re.MULTILINE)


def measured(checkout: Path, scratch: Path) -> bool:
    """Prints the row, and says whether the target holds."""
    copy, cache = shutil.copytree(checkout, scratch / "copy", symlinks=True), scratch / "cache"
    roots = report_of(copy)["roots"]
    files = sorted(path for path in copy.rglob("*.tf") if path.is_file())
    files = [path for path in files if _KUBERNETES.search(path.read_bytes())] or files
    environment = {**os.environ, "TFK8S_DOCTOR_CACHE_DIR": str(cache)}
    warm = Command((sys.executable, "-m", "tfk8s_doctor", "check"), copy, environment, (0, 1, 2))
    cold = replace(warm, before=partial(shutil.rmtree, cache, ignore_errors=True))
    edited = replace(warm, before=partial(_edit, files[len(files) // 2]))
    first, *later = (one.cpu for one in medians(cold, warm, edited, runs=RUNS))
    counts = len(roots), sum(bool(root["objects"]) for root in roots)
    times = (f"{one:.2f} s ({one / first:.2f})" for one in later)
    cells = checkout.name, *map(str, counts), f"{first:.2f} s", *times
    print(f"| {' | '.join(cells)} |", flush=True)
    return later[0] <= MOST * first or not counts[1]


def _edit(path: Path) -> None:
    with path.open("a") as file:
        file.write(f"\n# {time.time_ns()}\n")


def main(checkouts: list[Path]) -> int:
    print("| Repository | Roots | With objects | First | Second | After an edit |")
    print("|---" * 6 + "|")
    holds = True
    for checkout in checkouts:
        with tempfile.TemporaryDirectory() as scratch:
            holds &= measured(checkout, Path(scratch))
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main([Path(name).resolve() for name in sys.argv[1:]]) if sys.argv[1:] else __doc__)
