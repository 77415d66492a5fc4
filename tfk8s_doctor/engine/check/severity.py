"""The one place that decides which findings stand, and how severe each is."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from tfk8s_doctor.config.ignores import Ignore, read_ignores
from tfk8s_doctor.config.root import Root
from tfk8s_doctor.config.settings import Level
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.rules.registry import RULES, ordered


class SeverityPolicy:
    def __init__(self, root: Root, levels: Mapping[str, Level], state_unseen: bool) -> None:
        self._state_unseen = state_unseen
        self.ignores = read_ignores(root)
        self.used: set[Span] = set()  # of the ignores that have met a finding, in any stage
        self._levels = levels
        self._fully_read = root.fully_read
        self._by_rule: dict[str, list[Ignore]] = {}
        for ignore in self.ignores:
            self._by_rule.setdefault(ignore.rule, []).append(ignore)

    def sift(self, findings: Iterable[Finding]) -> tuple[list[Finding], int]:
        """The findings that stand, as severe as on a first apply, and how many were hidden."""
        kept, hidden = [], 0
        for finding in findings:
            ignores = [one for one in self._by_rule.get(finding.rule, ()) if one.covers(finding)]
            self.used.update(ignore.span for ignore in ignores)
            if RULES[finding.rule].needs_all_files and not self._fully_read:
                continue
            if ignores or self._levels.get(finding.rule) == "off":
                hidden += 1
            else:
                kept.append(self._as_set(finding))
        return ordered(kept), hidden

    def as_reported(self, findings: Iterable[Finding]) -> list[Finding]:
        """A root whose remote state we have not seen has most likely been applied."""
        if not self._state_unseen:
            return ordered(findings)
        return ordered(map(_if_applied, findings))

    def _as_set(self, finding: Finding) -> Finding:
        """A severity that the user has set is final, whatever doubts are added later."""
        level = self._levels.get(finding.rule, "off")
        return finding if level == "off" else replace(finding, severity=level, is_final=True)


def _if_applied(finding: Finding) -> Finding:
    if not finding.first_apply_only:
        return finding
    return replace(finding, severity=finding.severity_in_doubt, rebuild_only=True)
