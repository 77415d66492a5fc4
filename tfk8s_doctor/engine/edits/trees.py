"""The roots on which edits are tried, with some of their files replaced."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache, cached_property
from pathlib import Path

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.state import local_state_path
from tfk8s_doctor.engine.edits.vetting import RootFinding, Vetting
from tfk8s_doctor.engine.failures import EXPECTED
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.roots.groups import RootGroups
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.remedy.edits.patches import EditableArea, Patch, Sources
from tfk8s_doctor.system.boundary import Boundary

Checks = Mapping[Folder, RootCheck | Exception]
Offer = tuple[Folder, Finding, list[Patch]]


class EditSandbox(NamedTuple):
    """Roots that can be checked with edited files, none of which is written."""

    run: Run
    folders: Sequence[Folder]
    made: Checks | None = None  # their checks before any edit, if the caller has them
    may_edit: Callable[[Path], bool] = lambda _: True  # by a file's real path

    def checks(self, files: Mapping[Path, bytes], cleanup: ExitStack) -> Checks:
        if not self.folders or (self.made and not files):
            return self.made or {}
        run = cleanup.enter_context(self.run.with_files(files)) if files else self.run
        return RootGroups(run, self.folders).all_checks()


def key_of(folder: Folder, finding: Finding) -> Hashable:
    """It outlives an edit, which moves lines."""
    return folder, finding.rule, finding.address, finding.message


class Tree:
    def __init__(
        self, sandboxes: Sequence[EditSandbox], files: Mapping[Path, bytes], cleanup: ExitStack
    ) -> None:
        self.files = files
        self.sources = Sources({**sandboxes[0].run.reader.overlay, **files})
        self.checks: dict[Folder, RootCheck] = {}  # without those that cannot be made
        self.findings: list[tuple[Folder, Finding]] = []
        self.uncovered: tuple[Finding, ...] = ()  # by the edits that led here, and fixed too
        self._sandboxes = sandboxes
        for sandbox in sandboxes:
            for folder, check in sandbox.checks(files, cleanup).items():
                with suppress(*EXPECTED):
                    if isinstance(check, RootCheck):
                        self.findings += [(folder, finding) for finding in check.findings]
                        self.checks[folder] = check

    @cached_property
    def keys(self) -> set[Hashable]:
        return {key_of(*pair) for pair in self.findings}

    @cached_property
    def alarms(self) -> Counter[Hashable]:
        return Counter(
            (finding.severity, key_of(folder, finding))
            for folder, finding in self.findings
            if finding.severity != "note"
        )

    @cached_property
    def scopes(self) -> dict[Folder, EditableArea]:
        return {
            one: EditableArea(
                Boundary.around(one.directory, [one.found_under]), check.plan.root.data_dir
            )
            for one, check in self.checks.items()
        }

    @cached_property
    def vetting(self) -> Vetting:
        first = (f for one in self._sandboxes if one.run.options.first_apply for f in one.folders)
        roots = {folder: self.checks[folder].plan.root for folder in first if folder in self.checks}
        pretended = {one for one, root in roots.items() if root.backend or local_state_path(root)}
        return Vetting(self.checks, self.sources, pretended)

    @cached_property
    def candidates(self) -> list[Offer]:
        """Each finding with its ways to be fixed, whether or not they are safe."""
        return [
            (folder, finding, patches)
            for folder, finding in self.findings
            if finding.has_edits and (patches := self.sources.patches(finding, self.scopes[folder]))
        ]

    def offers(self, wanted: Collection[Folder]) -> list[Offer]:
        """The findings of these roots that have safe edits."""
        found: dict[Patch, list[RootFinding]] = {}
        for folder, finding, patches in self.candidates:
            for patch in patches:
                found.setdefault(patch, []).append((folder, finding))

        @cache
        def is_safe(patch: Patch) -> bool:
            is_ours = all(one.may_edit(path) for one in self._sandboxes for path in patch.paths)
            return is_ours and self.vetting.allows(patch, found[patch])

        return [
            (folder, finding, safe)
            for folder, finding, patches in self.candidates
            if folder in wanted and (safe := list(filter(is_safe, patches)))
        ]
