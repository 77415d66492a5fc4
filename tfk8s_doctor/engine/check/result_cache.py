"""Keeps what was reported for each root, so that the next check can leave unchanged roots alone.

There is one entry for a command in a folder. It has a digest of all that the run works out before
it checks a root, and for each set of roots that are checked together, their masked outcomes and
the stamps of the paths that they have looked at.
"""

from __future__ import annotations

import sysconfig
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import tfk8s_doctor
from tfk8s_doctor.engine.check.outcome import MaskedOutcome, RootOutcome, Wait
from tfk8s_doctor.engine.check.result_json import decoded, encoded
from tfk8s_doctor.engine.roots.groups import RootGroups
from tfk8s_doctor.engine.roots.sharing import joined
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.kube.charts.helm import find_helm
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.system.boundary import Boundary, forget_real_folders
from tfk8s_doctor.system.cache import Cache, stamp_of
from tfk8s_doctor.system.trace import Seen, Stamps, Trace

T = TypeVar("T")
_SHELL_VARIABLES = ("_", "OLDPWD", "SHLVL")  # these differ from one command to the next


class _Kept(NamedTuple):
    """Roots that share a cluster in some environment, and so are checked together or not at all."""

    outcomes: Any  # as JSON
    seen: set[Seen]  # in parts, which many share


class ResultCache:
    def __init__(self, run: Run, cache: Cache, trace: Trace, together: RootGroups) -> None:
        self._cache, self._trace = cache, trace
        groups_of: dict[Path, list[int]] = {}
        for at, group in enumerate(together.groups):
            for folder in group:
                groups_of.setdefault(folder.directory, []).append(at)
        self._sets = joined(groups_of)
        self._kind = f"outcomes {stamp_of(Path(tfk8s_doctor.__file__).parent)}"
        tops = sorted({folder.found_under for folder in run.found})
        self._key = ascii((Path.cwd(), tops, run.options)).encode()
        self._given = sha256(ascii(list(_given(run, together))).encode()).hexdigest()
        self._kept: dict[int, _Kept] = {}  # by the position of the set

    def load(self) -> list[dict[Path, MaskedOutcome]]:
        """For each set of roots that would get the same outcomes again."""
        entry = self._cache.load(self._kind, self._key)
        if entry is None or entry["given"] != self._given:
            return []
        stamped = list(map(tuple, entry["stamps"]))
        changed = self._trace.outdated(stamped)
        parts = [frozenset(map(stamped.__getitem__, part)) for part in entry["parts"]]
        stale = {at for at, part in enumerate(parts) if not changed.isdisjoint(part)}
        for at, outcomes, own in entry["roots"]:
            if stale.isdisjoint(own):
                self._kept[at] = _Kept(outcomes, {parts[one] for one in own})
        return [
            dict(zip(self._sets[at], decoded(kept.outcomes), strict=True))
            for at, kept in self._kept.items()
        ]

    def store(
        self,
        masked: Mapping[Path, MaskedOutcome],
        checked: Mapping[Path, Sequence[RootOutcome]],
        looping: set[Wait],
    ) -> None:
        groups = {id(one.seen): one.seen for each in checked.values() for one in each}
        parts = {name: part for seen in groups.values() for name, part in seen.items() if part}
        everything = self._trace.of_whole_run  # an edit is offered only if it harms no other root
        new = {}
        for at, roots in enumerate(self._sets):
            own = [one for root in roots for one in checked.get(root, ())]
            names = set[str]().union(*{id(one.seen): one.seen for one in own}.values())
            # A part is missing if the worker that gave it was killed.
            if own and names <= parts.keys() and all(_stands_alone(one, looping) for one in own):
                seen = {parts[name] for name in names} | {everything for o in own if o.has_edits}
                new[at] = _Kept(encoded(tuple(_without_causes(masked[r]) for r in roots)), seen)
        # A file that has changed during the run may have been read both ways.
        forget_real_folders()
        changed = Trace().outdated(Seen().union(*{t for one in new.values() for t in one.seen}))
        if sound := {at: one for at, one in new.items() if all(map(changed.isdisjoint, one.seen))}:
            self._cache.store(self._kind, self._key, self._entry(self._kept | sound))

    def _entry(self, kept: Mapping[int, _Kept]) -> dict[str, object]:
        parts = _numbered(part for one in kept.values() for part in one.seen)
        stamps = _numbered(Seen().union(*parts))
        return {
            "given": self._given,
            "stamps": list(stamps),
            "parts": [list(map(stamps.get, part)) for part in parts],
            "roots": [(at, k.outcomes, list(map(parts.get, k.seen))) for at, k in kept.items()],
        }


def _stands_alone(outcome: RootOutcome, looping: set[Wait]) -> bool:
    """Any root can need an ignore comment or open a loop, and a failure may be a passing one."""
    return not (outcome.result.failure or outcome.audit.faults or looping & {*outcome.waits})


def _numbered(items: Iterable[T]) -> dict[T, int]:
    return {item: at for at, item in enumerate(dict.fromkeys(items))}


def _given(run: Run, together: RootGroups) -> Iterator[object]:
    """What is worked out anew in each run, and what does not come from the checked tree."""
    yield sorted(pair for pair in run.environment.items() if pair[0] not in _SHELL_VARIABLES)
    yield find_helm(run.environment)
    yield Stamps().of(f"{sysconfig.get_path('purelib')}/")  # its names hold the libraries' versions
    yield together.groups, together.shared, run.known.state_locations()
    for folder in run.found:
        yield folder, run.environments.of(folder), run.settings.described(folder.directory)
        yield Boundary.around(folder.directory, [folder.found_under])


def _without_causes(outcome: MaskedOutcome) -> MaskedOutcome:
    """A cause is never shown, so it is not masked. All that counts is which are equal."""
    result = outcome.result
    names = {one.address: one.address for one in (*result.findings, *result.remaining)} | {"": ""}
    findings, remaining = (
        tuple(replace(one, cause=names.setdefault(one.cause, str(len(names)))) for one in own)
        for own in (result.findings, result.remaining)
    )
    return replace(outcome, result=replace(result, findings=findings, remaining=remaining))
