"""The one place where ignore comments and the settings' severities act on findings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from tfk8s_doctor.config.ignores import Ignore, read_ignores
from tfk8s_doctor.config.root import Root
from tfk8s_doctor.config.settings import Level
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.rules import provider_unconfigured, undeclared_reference

# They infer from what the files lack, which proves nothing if we have not read them all.
_NEED_ALL_FILES = (provider_unconfigured.ID, undeclared_reference.ID)


class Suppression:
    def __init__(self, root: Root, levels: Mapping[str, Level]) -> None:
        self.ignores = read_ignores(root)
        self.used: set[Span] = set()  # of the ignores that have met a finding, in any stage
        self._levels = levels
        self._unfounded = () if root.fully_read else _NEED_ALL_FILES
        self._by_rule: dict[str, list[Ignore]] = {}
        for ignore in self.ignores:
            self._by_rule.setdefault(ignore.rule, []).append(ignore)

    def sift(self, findings: Iterable[Finding]) -> tuple[list[Finding], int]:
        """The findings that stand, at the severities that were set, and how many were hidden."""
        kept, hidden = [], 0
        for finding in findings:
            ignores = [one for one in self._by_rule.get(finding.rule, ()) if one.covers(finding)]
            self.used.update(ignore.span for ignore in ignores)
            if finding.rule in self._unfounded:
                continue
            if ignores or self._levels.get(finding.rule) == "off":
                hidden += 1
            else:
                kept.append(self.rated(finding))
        return kept, hidden

    def rated(self, finding: Finding) -> Finding:
        level = self._levels.get(finding.rule, "off")
        return finding if level == "off" else replace(finding, severity=level)
