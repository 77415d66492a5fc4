"""Which of a root's findings an error confirms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from tfk8s_doctor.engine.diagnosis.clues import Clue
from tfk8s_doctor.engine.diagnosis.subjects import Subjects, is_at, is_in_file
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.findings import SEVERITIES, Finding
from tfk8s_doctor.rules.recognition import Match
from tfk8s_doctor.rules.shared.time_outs import NOT_DELETED


def as_confirmed(finding: Finding) -> Finding:
    """The run did fail, whatever left us in doubt."""
    return replace(finding, severity="error", doubts=(), is_final=False, first_apply_only=False)


class Findings:
    """One root's, in one world."""

    def __init__(self, inventory: Inventory, findings: Iterable[Finding]) -> None:
        self.inventory = inventory
        self.all = list(findings)
        self._graph = inventory.plan.graph
        self.subjects = Subjects(inventory)
        self._by_rule: dict[str, list[Finding]] = defaultdict(list)
        self._by_address: dict[tuple[str, Address], list[Finding]] = defaultdict(list)
        for finding in self.all:
            # A warning without Terraform's words is about something that fails no run.
            if finding.severity == "error" or finding.terraform_says or finding.must_precede:
                self._by_rule[finding.rule].append(finding)
                self._by_address[finding.rule, finding.address].append(finding)

    def confirmed_by(self, clue: Clue) -> list[Finding]:
        """Only the best: those of the most telling words, and then the surest."""
        ranked = [
            ((match.symptom.is_general, SEVERITIES.index(finding.severity)), finding)
            for match in clue.matches
            for finding in self._about(clue, match)
            if finding.must_precede is None or finding.must_precede.node in clue.error.destroyed
        ]
        best = min((rank for rank, _ in ranked), default=None)
        return list(dict.fromkeys(finding for rank, finding in ranked if rank == best))

    def _about(self, clue: Clue, match: Match) -> list[Finding]:
        error, findings = clue.error, self._by_rule.get(match.rule, [])
        if error.address and (exact := self._by_address.get((match.rule, error.address))):
            return exact
        if clue.is_placed:
            return [finding for finding in findings if self._is_in_place(clue, finding)]
        if named := {obj.address for obj in self.subjects.of(clue)}:
            return [finding for finding in findings if finding.address in named]
        if self.inventory.plan.world.destroying:  # Helm's error names no address
            if clue.shows(NOT_DELETED):  # a manifest's names its object alone
                quoted = [f'"{name}"' for name in clue.names]
                findings = [f for f in findings if any(name in f.message for name in quoted)]
            return [
                f for f in findings if f.terraform_says and f.address.node not in error.destroyed
            ]
        if clue.names and clue.facts - {"object-absent"}:
            return []  # it names something that this root does not have
        return [
            finding
            for finding in findings
            if finding.severity != "note"
            and (not match.symptom.is_general or _opens_alike(finding, error.summary))
        ]

    def _is_in_place(self, clue: Clue, finding: Finding) -> bool:
        error = clue.error
        if is_at(error, finding.address, self._graph):
            return True
        if error.address is None:
            spans = (label.span for label in (finding.primary, *finding.related))
            return any(
                span.line <= error.file_line <= span.end_line and is_in_file(error, span)
                for span in spans
            )
        if "object-exists" not in clue.facts or finding.rule == "object-exists":
            return False
        # Of two resources that create one object, either may be the one that comes too late.
        inventory = self.inventory
        failed = {inventory.identity(obj) for obj in self.subjects.of(clue)} - {None}
        return any(
            inventory.identity(obj) in failed
            or any(
                o.item.address == error.address for o in inventory.owners(obj).declared_elsewhere
            )
            for obj in inventory.brought_by(finding.address)
        )


def _opens_alike(finding: Finding, summary: str) -> bool:
    opening = finding.terraform_says.partition(":")[0].split()[:3]
    return bool(opening) and summary.startswith(" ".join(opening))
