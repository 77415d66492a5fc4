"""What one finding's edits do to the files."""

from __future__ import annotations

import os
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from tfk8s_doctor.config.downloads import FETCHED_MODULES
from tfk8s_doctor.hcl.source import Source, Splice
from tfk8s_doctor.model.edits import Edit, FieldEdit, Replacement, SeparatorEdit
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.remedy.edits.fields import value_splices
from tfk8s_doctor.system.boundary import Boundary, repository_of
from tfk8s_doctor.system.reader import Overlay, Reader

_DOWNLOADED = {".terraform", ".terragrunt-cache", ".terragrunt-stack", ".external_modules"}
_DOWNLOADED.add(FETCHED_MODULES)


_AnyEdit = Edit | FieldEdit | SeparatorEdit


class EditableArea(NamedTuple):
    """Where the files that one root may have edited lie."""

    within: Boundary
    data_dir: Path


class Patch(NamedTuple):
    """Equal for all the findings that it fixes. The paths have their links resolved."""

    splices: tuple[tuple[Path, Splice], ...]
    is_of_value: bool  # the value may be shared, so its other uses must be looked at

    @property
    def paths(self) -> set[Path]:
        return {path for path, _ in self.splices}


class Sources:
    """The files that may be edited, with the edits that have been made so far."""

    def __init__(self, edited: Overlay) -> None:
        self._reader = Reader(edited)
        self._known: dict[Path, Source] = {}
        self._allowed: dict[tuple[str, EditableArea], Path | None] = {}

    def __getitem__(self, real: Path) -> Source:
        if real not in self._known:
            self._known[real] = Source(real, self._reader.read_bytes(real))
        return self._known[real]

    def patches(self, finding: Finding, scope: EditableArea) -> list[Patch]:
        """Its ways to be fixed, the best first."""
        ways = ([finding.value_edit] if finding.value_edit else [], finding.edits)
        return [patch for edits in ways if (patch := self.patch(edits, scope))]

    def patch(self, edits: Sequence[_AnyEdit], scope: EditableArea) -> Patch | None:
        try:
            found = [self._splices(edit, scope) for edit in edits]
        except InputError:
            return None
        if not (found and all(found)):
            return None
        return Patch(tuple(chain.from_iterable(found)), not isinstance(edits[0], Edit))

    def replacements(self, patch: Patch) -> tuple[Replacement, ...]:
        return tuple(Replacement(self[path].span(one), one.text) for path, one in patch.splices)

    def edited(self, patches: Iterable[Patch]) -> dict[Path, bytes]:
        by_file: dict[Path, list[Splice]] = {}
        for path, splice in dict.fromkeys(pair for patch in patches for pair in patch.splices):
            by_file.setdefault(path, []).append(splice)
        return {path: self[path].edited(splices) for path, splices in by_file.items()}

    def _splices(self, edit: _AnyEdit, scope: EditableArea) -> list[tuple[Path, Splice]]:
        if isinstance(edit, FieldEdit) and edit.holder and edit.value:
            # The key stands with its holder, wherever its value comes from.
            edit = edit if edit.holder.path == edit.value.path else edit._replace(value=None)
        span = edit.span if isinstance(edit, Edit) else edit.value or getattr(edit, "holder", None)
        if span is None:
            return []
        if (key := (span.path, scope)) not in self._allowed:
            self._allowed[key] = _editable(span.path, self._reader, *scope)
        if (path := self._allowed[key]) is None:
            return []
        if not isinstance(edit, Edit):
            splices = value_splices(self[path], edit)
        else:
            splices = [] if path.suffix == ".json" else list(self[path].splices(edit))
        return [(path, one) for one in splices if one.text or one.start < one.end]


def _editable(name: str, reader: Reader, within: Boundary, data_dir: Path) -> Path | None:
    """Not a downloaded module, a submodule, or anything outside the repository."""
    real = Path(os.path.realpath(name))
    if not (within.holds_real(real) and reader.is_file(real) and reader.permits(real, os.W_OK)):
        return None
    top = next(folder for folder in within.folders if real.is_relative_to(folder))
    is_downloaded = real.is_relative_to(data_dir.resolve())
    if is_downloaded or _DOWNLOADED.intersection(real.relative_to(top).parts):
        return None
    return real if repository_of(real.parent) == repository_of(top) else None


def apart(patches: Iterable[Patch]) -> list[Patch]:
    """Those that touch none of the earlier ones. The others must wait for another round."""
    taken: dict[Path, list[Splice]] = {}
    chosen = []
    for patch in patches:
        if not any(_touches(taken.get(path, []), splice) for path, splice in patch.splices):
            chosen.append(patch)
            for path, splice in patch.splices:
                splices = taken.setdefault(path, [])
                splices.insert(bisect_left(splices, splice), splice)
    return chosen


def _touches(ordered: list[Splice], splice: Splice) -> bool:
    at = bisect_left(ordered, splice)
    near = (one for one in ordered[max(at - 1, 0) : at + 1] if one != splice)
    return any(one.start <= splice.end and splice.start <= one.end for one in near)
