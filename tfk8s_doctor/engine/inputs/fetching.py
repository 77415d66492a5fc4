"""`--fetch`: gets the roots' modules and charts side by side, before any root is checked.

It only saves time. What it misses is fetched when the check needs it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from tfk8s_doctor.engine.failures import EXPECTED
from tfk8s_doctor.engine.progress import Progress
from tfk8s_doctor.inventory.releases.renderings import Renderings
from tfk8s_doctor.kube.charts.fetch import RemoteChart
from tfk8s_doctor.plan.plan import Plan

if TYPE_CHECKING:
    from tfk8s_doctor.config.fetching.fetcher import ModuleFetcher

MOST_AT_ONCE = 8


def fetch_ahead(
    load: Callable[[], Sequence[Plan]], modules: ModuleFetcher | None, progress: Progress
) -> None:
    """A module names further modules and charts, so the roots are loaded until none is new."""
    plans = _with_modules(load, modules, progress) if modules else load()
    # Helm rewrites a repository's index for each pull, so those of one repository take turns.
    by_repository: dict[str, dict[RemoteChart, Renderings]] = {}
    for chart, renderings in (found for plan in plans for found in _charts(plan)):
        by_repository.setdefault(chart.repository or chart.name, {})[chart] = renderings

    def pull(charts: dict[RemoteChart, Renderings]) -> None:
        for chart, renderings in charts.items():
            renderings.fetched(chart)

    jobs = [partial(pull, charts) for charts in by_repository.values()]
    _run_all(jobs, partial(progress.fetched, "chart repositories"))


def _with_modules(
    load: Callable[[], Sequence[Plan]], modules: ModuleFetcher, progress: Progress
) -> Sequence[Plan]:
    while True:
        modules.wanted = set()
        try:
            plans = load()
        finally:
            wanted, modules.wanted = modules.wanted, None
        if not wanted:
            return plans
        jobs = [partial(modules.fetch, source) for source in wanted]
        _run_all(jobs, partial(progress.fetched, "modules"))


def _charts(plan: Plan) -> Iterator[tuple[RemoteChart, Renderings]]:
    renderings = Renderings(plan)
    with suppress(*EXPECTED):  # the check of that root reports it
        for release in plan.instances("helm_release".__eq__):
            if isinstance(chart := renderings.source(release.argument), RemoteChart):
                yield chart, renderings


def _run_all(jobs: Sequence[Callable[[], object]], report: Callable[[int, int], None]) -> None:
    if jobs:
        report(0, len(jobs))
    pool = ThreadPoolExecutor(MOST_AT_ONCE)
    try:
        futures = [pool.submit(job) for job in jobs]
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            report(done, len(jobs))
    finally:
        pool.shutdown(cancel_futures=True)
