"""Which of the roots around a change can matter to it. Most keep to their own namespaces."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.engine.failures import EXPECTED
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.roots.footprints import (
    ANY_KIND,
    Footprint,
    applied_footprint,
    footprint_of,
)
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.model.fast_tuple import NamedTuple


class Neighbours(NamedTuple):
    """By their folders."""

    roots: set[Path]  # the own ones, all that they may need, and all that may need a changed one
    users: set[Path]  # those of them that may need an own one


def neighbours_of(
    run: Run,
    own: Collection[Folder],
    around: Sequence[Folder],
    sharing: Collection[Folder],
    examine: Callable[[Folder], RootCheck | Exception],
) -> Neighbours:
    """A root counts with all of its environments, since those of two roots meet by name."""
    # The plan that has named a root's cluster names its objects too. It has no base revision.
    found = {folder: _as_applied(run, folder, folder in sharing) for folder in around}
    # Only now do we know which files each reads.
    changed = [*own, *_changed(run, around), *(folder for folder in around if not found[folder])]
    for folder in dict.fromkeys(changed):
        with suppress(*EXPECTED):  # a root that cannot be checked joins no group
            if isinstance(check := examine(folder), RootCheck):
                found[folder] = footprint_of(check.inventory, folder)
    roots: dict[Path, Footprint] = defaultdict(lambda: Footprint(set(), set()))
    for folder in (*own, *around):
        holds, asks = roots[folder.directory]
        holds.add(folder.directory)
        asks.update(read.other.directory for read in run.known.read_by(folder))
        if footprint := found.get(folder):
            holds |= footprint.holds
            asks |= footprint.asks
        if run.reader.memory and folder in own:  # an editor completes every kind that is installed
            asks.add(ANY_KIND)
    return _reached(roots, {f.directory for f in own}, {f.directory for f in changed})


def _as_applied(run: Run, folder: Folder, shares_cluster: bool) -> Footprint | None:
    """A root that shares no cluster meets others only through outputs."""
    with suppress(*EXPECTED):
        if plan := run.known.applied(folder):
            return applied_footprint(plan, folder) if shares_cluster else Footprint(set(), set())
    return None


def _changed(run: Run, folders: Sequence[Folder]) -> Iterator[Folder]:
    """Those whose state may hold other objects than their files declare."""
    known: dict[Folder, bool] = {}

    def has_changed(folder: Folder) -> bool:
        if folder not in known:
            known[folder] = True  # for roots that read each other
            sources = (read.other for read in run.known.read_by(folder))
            known[folder] = run.may_differ_from_state(folder) or any(map(has_changed, sources))
        return known[folder]

    return filter(has_changed, folders)


def _reached(roots: Mapping[Path, Footprint], own: set[Path], changed: set[Path]) -> Neighbours:
    holders: dict[Hashable, list[Path]] = defaultdict(list)
    askers: dict[Hashable, list[Path]] = defaultdict(list)
    for root, footprint in roots.items():
        for table, places in zip((holders, askers), footprint, strict=True):
            for place in places:
                table[place].append(root)
    users = {other for root in own for place in roots[root].holds for other in askers[place]}
    pending, reached = list(own), set()
    while pending:
        if (root := pending.pop()) not in reached:
            reached.add(root)
            pending += (other for place in roots[root].asks for other in holders.pop(place, ()))
            if root in changed:
                pending += (other for place in roots[root].holds for other in askers.pop(place, ()))
    return Neighbours(reached, users)
