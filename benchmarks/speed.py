"""The speed targets, as ratios from one run: python -m benchmarks.speed [ROW...]

Needs the programs of the end-to-end tests. Exits 1 if a target is missed.
"""

from __future__ import annotations

import asyncio
import compileall
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import tfk8s_doctor
from benchmarks import editing, monorepos, shapes
from benchmarks.environments import EDITED, environments
from benchmarks.timing import Command, medians
from benchmarks.workload import CERTIFICATE, PROVIDER, generate
from tests.e2e.harness import Workspace, install, open_workspace, start_cluster
from tests.repositories import Repository

RUNS = 11
FEW_RUNS = 5  # of what takes long
MOST_MEGABYTES = 500
_DOCTOR = (sys.executable, "-m", "tfk8s_doctor")


class Row(NamedTuple):
    work: str
    ours: float
    against: str
    theirs: float
    most: float
    unit: str = "s"

    @property
    def holds(self) -> bool:
        return self.ours <= self.theirs * self.most

    def __str__(self) -> str:
        ours, theirs = (f"{n:.{2 * (n < 100)}f} {self.unit}" for n in (self.ours, self.theirs))
        ratio = f"{self.ours / self.theirs:.3g}{'' if self.holds else ' (missed)'}"
        return f"| {self.work} | {ours} | {self.against} | {theirs} | {ratio} | {self.most} |"


def against_plan(_: Workspace) -> Iterator[Row]:
    with _with_cluster() as workspace:
        folder = generate(1000, workspace.root)
        workspace.terraform("init")
        plan = Command(("terraform", "plan"), folder, workspace.environment).run()
        (ours,) = medians(_quiet_check(workspace, folder, "--no-cache"), runs=FEW_RUNS)
    yield Row("1,000 manifests, `--no-cache`", ours.wall, "`terraform plan`", plan.wall, 0.1)


def against_tflint(workspace: Workspace) -> Iterator[Row]:
    folder, name = generate(1000, workspace.root), "`tflint --recursive`"
    # tflint exits 2 for the style issues that it finds.
    tflint = Command(("tflint", "--recursive"), folder, workspace.environment, accepted=(0, 2))
    cached = replace(_quiet_check(workspace, folder), before=partial(_edit, folder))
    cached.run()
    uncached = _quiet_check(workspace, folder, "--no-cache")
    theirs, whole, edited = medians(tflint, uncached, cached, runs=RUNS)
    yield Row("1,000 manifests, `--no-cache`", whole.wall, name, theirs.wall, 0.4)
    yield Row("the same with the cache, one file edited", edited.wall, name, theirs.wall, 0.25)


def in_an_editor(workspace: Workspace) -> Iterator[Row]:
    folder, name = generate(1000, workspace.root), "`tflint --recursive`"
    Repository(folder).commit()  # so each check compares with HEAD, as most do
    tflint = Command(("tflint", "--recursive"), folder, workspace.environment, accepted=(0, 2))
    theirs, diagnostics, completion = asyncio.run(editing.medians(_DOCTOR, tflint, RUNS))
    yield Row(
        "`server`: new diagnostics after an edit", diagnostics * 1e3, name, theirs * 1e3, 0.15, "ms"
    )
    yield Row(
        "`server`: a completion during that check",
        completion * 1e3,
        name,
        theirs * 1e3,
        0.015,
        "ms",
    )


def small_root(workspace: Workspace) -> Iterator[Row]:
    yield _against_validate(workspace, generate(1, workspace.root), "two resources")


def certificate(workspace: Workspace) -> Iterator[Row]:
    (workspace.root / "main.tf").write_text(PROVIDER + CERTIFICATE)
    yield _against_validate(workspace, workspace.root, "one Certificate")


def _against_validate(workspace: Workspace, folder: Path, content: str) -> Row:
    workspace.terraform("init")
    validate = Command(("terraform", "validate"), folder, workspace.environment)
    (check := _quiet_check(workspace, folder)).run()
    ours, theirs = medians(check, validate, runs=3 * RUNS)
    work = f"a root of {content}, with the cache"
    return Row(work, ours.wall, "`terraform validate`", theirs.wall, 0.5)


def hook(workspace: Workspace) -> Iterator[Row]:
    folders = (environments(n, workspace.root / str(n)) for n in (50, 5))
    words = (*_DOCTOR, "hook", EDITED)
    both = [Command(words, one, workspace.environment, says="No findings") for one in folders]
    medians(*both, runs=1)  # fills the cache
    large, tenth = medians(*both, runs=FEW_RUNS)
    work = "`hook` on `environments` at 50, one root edited"
    yield Row(work, large.cpu, "at 5", tenth.cpu, 2, "s of CPU")


def large_root(workspace: Workspace) -> Iterator[Row]:
    folders = (generate(n, workspace.root / str(n)) for n in (10_000, 1000))
    large, tenth = medians(
        *(_quiet_check(workspace, folder, "--no-cache") for folder in folders), runs=FEW_RUNS
    )
    yield Row("10,000 manifests, `--no-cache`", large.wall, "1,000", tenth.wall, 12)
    yield Row("their memory", large.memory / 1e6, "the bound", MOST_MEGABYTES, 1, "MB")


def growth(
    workspace: Workspace, *, shape: str, size: int, most: float = 12, command: str = "check"
) -> Iterator[Row]:
    both = (_on_shape(workspace, command, shape, n) for n in (size, size // 10))
    large, tenth = medians(*both, runs=FEW_RUNS)
    work = f"`{command}` on `{shape}` at {size:,}"
    yield Row(work, large.cpu, f"at {size // 10}", tenth.cpu, most, "s of CPU")


def refusal(workspace: Workspace) -> Iterator[Row]:
    too_many = _on_shape(workspace, "check", "instances", 300_000)
    refused, stages = medians(
        replace(too_many, accepted=(2,), says="instances"),
        _on_shape(workspace, "check", "stages", 2000),
        runs=FEW_RUNS,
    )
    work = "refusing 300,000 instances"
    yield Row(work, refused.cpu, "`stages` at 2,000", stages.cpu, 2, "s of CPU")


def against_shape(
    workspace: Workspace, *, shape: str, other: str, size: int, most: float
) -> Iterator[Row]:
    both = (_on_shape(workspace, "check", one, size) for one in (shape, other))
    ours, theirs = medians(*both, runs=FEW_RUNS)
    work = f"`check` on `{shape}` at {size:,}"
    yield Row(work, ours.cpu, f"`{other}` at {size:,}", theirs.cpu, most, "s of CPU")


def second_check(workspace: Workspace) -> Iterator[Row]:
    folder, cache = monorepos.cloud_roots(60, workspace.root / "roots"), workspace.root / "trees"
    environment = {**workspace.environment, "TFK8S_DOCTOR_CACHE_DIR": str(cache)}
    warm = replace(_quiet_check(workspace, folder), environment=environment)
    cold = replace(warm, before=partial(shutil.rmtree, cache, ignore_errors=True))
    first, second = medians(cold, warm, runs=FEW_RUNS)
    work = "a second `check` of 61 roots, of which one touches Kubernetes"
    yield Row(work, second.cpu, "the first", first.cpu, 0.35, "s of CPU")


ROWS: dict[str, Callable[[Workspace], Iterator[Row]]] = {
    "plan": against_plan,
    "tflint": against_tflint,
    "server": in_an_editor,
    "small": small_root,
    "certificate": certificate,
    "hook": hook,
    "large": large_root,
    "stages": partial(growth, shape="stages", size=2000),
    "bundle": partial(growth, shape="bundle", size=2000),
    "chain": partial(growth, shape="chain", size=2000),
    "indexed": partial(growth, shape="indexed", size=1000),
    "fan-in": partial(growth, shape="fan-in", size=60, command="graph"),
    "shared-crd": partial(growth, shape="shared-crd", size=20, most=2.5),
    "refusal": refusal,
    "routes": partial(against_shape, shape="routes", other="typed", size=300, most=4),
    "fixable": partial(against_shape, shape="fixable-shared", other="fixable", size=500, most=1.5),
    "monorepo": second_check,
}


@contextmanager
def _with_cluster() -> Iterator[Workspace]:
    with start_cluster() as cluster, open_workspace(cluster) as workspace:
        yield workspace


def _quiet_check(workspace: Workspace, folder: Path, *options: str) -> Command:
    words = (*_DOCTOR, "check", ".", *options)
    return Command(words, folder, workspace.environment, says="No findings")


def _on_shape(workspace: Workspace, command: str, shape: str, size: int) -> Command:
    folder = shapes.write(shape, size, workspace.root / f"{shape}-{size}")
    words = (*_DOCTOR, command, ".", "--no-cache")
    return Command(words, folder, workspace.environment, accepted=(0, 1))


def _edit(folder: Path) -> None:
    with (folder / "team-0" / "main.tf").open("a") as file:
        file.write(f"# {time.time_ns()}\n")


def main(names: list[str]) -> int:
    install()
    # tflint and our workers both spread over the cores, so the targets are set for two.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    # As after an install from a wheel, whatever PYTHONDONTWRITEBYTECODE says.
    compileall.compile_dir(Path(tfk8s_doctor.__file__).parent, quiet=1)
    print("| Work | Takes | Against | Takes | Ratio | At most |\n|---|---|---|---|---|---|")
    missed = False
    for name in names or ROWS:
        with open_workspace() as workspace:
            for row in ROWS[name](workspace):
                print(row, flush=True)
                missed |= not row.holds
    return int(missed)


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= ROWS.keys():
        sys.exit(f"{__doc__}\nThe rows: {' '.join(ROWS)}")
    sys.exit(main(sys.argv[1:]))
