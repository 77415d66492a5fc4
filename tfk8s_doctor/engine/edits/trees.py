"""The roots on which edits are tried, with some of their files replaced."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.engine.failures import EXPECTED
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.engine.together import Together
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.remedy.edits.patches import Patch, Scope, Sources
from tfk8s_doctor.system.boundary import Boundary

Checks = Mapping[Folder, RootCheck | Exception]


class Bench(NamedTuple):
    run: Run
    folders: Sequence[Folder]
    made: Checks | None = None  # their checks before any edit, if the caller has them

    def checks(self, files: Mapping[Path, bytes], cleanup: ExitStack) -> Checks:
        if self.made and not files:
            return self.made
        run = cleanup.enter_context(self.run.with_files(files)) if files else self.run
        return Together(run, self.folders).all_checks()


def key_of(folder: Folder, finding: Finding) -> Hashable:
    """It outlives an edit, which moves lines."""
    return folder, finding.rule, finding.address, finding.message


class Tree:
    def __init__(
        self, benches: Sequence[Bench], files: Mapping[Path, bytes], cleanup: ExitStack
    ) -> None:
        self.files = files
        self.sources = Sources(files)
        self.checks: dict[Folder, RootCheck] = {}  # without those that cannot be made
        self.findings: list[tuple[Folder, Finding]] = []
        self.uncovered: tuple[Finding, ...] = ()  # by the edits that led here, and fixed too
        for bench in benches:
            for folder, check in bench.checks(files, cleanup).items():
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
    def scopes(self) -> dict[Folder, Scope]:
        return {
            one: Scope(Boundary.around(one.directory, [one.found_under]), check.plan.root.data_dir)
            for one, check in self.checks.items()
        }

    def offers(self) -> Iterator[tuple[Folder, Finding, list[Patch]]]:
        for folder, finding in self.findings:
            if finding.has_edits and (found := self.sources.patches(finding, self.scopes[folder])):
                yield folder, finding, found
