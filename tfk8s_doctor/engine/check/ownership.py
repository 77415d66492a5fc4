"""Advice about a line that is not the user's to edit says what they can change instead."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from tfk8s_doctor.config.root import Root
from tfk8s_doctor.model.findings import Finding


def for_their_owner(findings: list[Finding], root: Root) -> list[Finding]:
    if not findings:
        return findings
    calls = {
        node.module.directory: call.name
        for node in root.tree.walk()
        if not node.unread and (call := node.downloaded)
    }

    def advised(finding: Finding) -> Finding:
        folders = Path(finding.primary.span.path).parents
        call = next((calls[folder] for folder in folders if folder in calls), None)
        if call is None or not finding.advice:
            return finding
        theirs = (
            f"This file is downloaded with {call}, so an edit here would not last: change that"
            " call's inputs or version, or change the module at its source."
        )
        return replace(finding, advice=f"{finding.advice} {theirs}")

    return list(map(advised, findings))
