"""The speed targets, as ratios from one run: python -m benchmarks.speed

Needs the programs of the end-to-end tests. Exits 1 if a target is missed.
"""

from __future__ import annotations

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import tfk8s_doctor
from benchmarks.workload import generate
from tests.e2e.harness import Workspace, install, open_workspace, start_cluster

RUNS = 7
MOST_MEMORY = 1 << 30
_CHECK = (sys.executable, "-m", "tfk8s_doctor", "check", ".")


class Timing(NamedTuple):
    seconds: float
    memory: int  # of the largest process, in bytes


def timed(
    workspace: Workspace,
    folder: Path,
    *command: str,
    runs: int = RUNS,
    before: Callable[[], object] = lambda: None,
    accepted: tuple[int, ...] = (0,),
) -> Timing:
    """The median wall time."""
    samples = []
    for _ in range(runs):
        before()
        with tempfile.TemporaryFile() as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=folder, env=workspace.environment, stdout=output, stderr=output
            )
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            samples.append(Timing(time.perf_counter() - started, usage.ru_maxrss * 1024))
            if process.returncode not in accepted:
                output.seek(0)
                sys.exit(f"{' '.join(command)} failed:\n{output.read().decode()[-2000:]}")
    return Timing(statistics.median(s.seconds for s in samples), max(s.memory for s in samples))


def edit(folder: Path) -> None:
    with (folder / "team-0" / "main.tf").open("a") as file:
        file.write(f"# {time.time_ns()}\n")


def main() -> int:
    install()
    # As after an install from a wheel, whatever PYTHONDONTWRITEBYTECODE says.
    compileall.compile_dir(Path(tfk8s_doctor.__file__).parent, quiet=1)
    with open_workspace() as workspace:
        small, large, huge = (generate(n, workspace.root / str(n)) for n in (1, 1000, 10_000))
        # tflint exits 2 for the style issues that it finds.
        tflint = timed(workspace, large, "tflint", "--recursive", accepted=(0, 2))
        uncached = timed(workspace, large, *_CHECK, "--no-cache")
        for folder in (small, large):
            workspace.run(*_CHECK, cwd=folder)
        edited = timed(workspace, large, *_CHECK, before=lambda: edit(large))
        workspace.terraform("init", cwd=small)
        validate = timed(workspace, small, "terraform", "validate")
        tiny = timed(workspace, small, *_CHECK)
        scaled = timed(workspace, huge, *_CHECK, "--no-cache", runs=3)
    with start_cluster() as cluster, open_workspace(cluster) as workspace:
        generate(1000, workspace.root)
        workspace.terraform("init")
        plan = timed(workspace, workspace.root, "terraform", "plan", runs=1)
    rows = [
        ("1,000 manifests, `--no-cache`", uncached, "`terraform plan`", plan, 0.1),
        ("the same", uncached, "`tflint --recursive`", tflint, 1.5),
        ("the same with the cache, one file edited", edited, "`tflint --recursive`", tflint, 0.75),
        ("a root of two resources, with the cache", tiny, "`terraform validate`", validate, 1),
        ("10,000 manifests, `--no-cache`", scaled, "our own 1,000", uncached, 12),
    ]
    print("| Work | Time | Against | Time | Ratio | At most |\n|---|---|---|---|---|---|")
    for work, ours, name, other, most in rows:
        times = f"{ours.seconds:.2f} s | {name} | {other.seconds:.2f} s"
        print(f"| {work} | {times} | {ours.seconds / other.seconds:.3g} | {most} |")
    print(f"\n10,000 manifests took {scaled.memory >> 20} MiB, of at most {MOST_MEMORY >> 20}.")
    missed = [work for work, ours, _, other, most in rows if ours.seconds > other.seconds * most]
    return int(bool(missed) or scaled.memory > MOST_MEMORY)


if __name__ == "__main__":
    sys.exit(main())
