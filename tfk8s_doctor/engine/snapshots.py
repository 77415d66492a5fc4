"""Saves what a live run asks of the clusters."""

from collections.abc import Sequence
from pathlib import Path

from tfk8s_doctor.engine.check.outcome import outcome_of
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.kube.views.cluster import CannotTell, ClusterView, Questions
from tfk8s_doctor.kube.views.snapshot import write_snapshot
from tfk8s_doctor.model.errors import InputError


def take_snapshot(
    run: Run, paths: Sequence[str], out: Path, all_crds: bool = False
) -> tuple[list[str], list[str]]:
    """The names of the clusters in it, and why anything is missing from it."""
    entries: dict[str, tuple[ClusterView, Questions]] = {}
    gaps: dict[str, None] = {}
    for folder in run.in_environments(paths):
        check = run.examine(folder)
        # The later stages have questions of their own.
        result = outcome_of(check).redacted(run.loader.reader)
        entries |= check.clusters.recordings()
        gaps |= {item.reason: None for item in result.unchecked if item.unanswered}
    if not entries:
        raise InputError(next(iter(gaps), "no provider here leads to a cluster that can be asked"))
    for view, questions in entries.values() if all_crds else ():
        gaps |= dict.fromkeys(_add_all_crds(view, questions))
    write_snapshot(out, entries)
    return list(dict.fromkeys(view.name for view, _ in entries.values())), list(gaps)


def _add_all_crds(view: ClusterView, questions: Questions) -> list[str]:
    """Returns why any of their schemas could not be read."""
    from tfk8s_doctor.kube.live import LiveCluster  # slow to import

    assert isinstance(view, LiveCluster)
    kinds = view.custom_kinds()
    view.prefetch(Questions(schemas=kinds))
    questions.schemas |= kinds
    answers = map(view.schema, sorted(kinds))
    return [answer.reason for answer in answers if isinstance(answer, CannotTell)]
