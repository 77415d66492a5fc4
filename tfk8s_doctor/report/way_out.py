"""The commands that get a root applied, as they end a report."""

from __future__ import annotations

import shlex

from tfk8s_doctor.remedy.invocation import Invocation
from tfk8s_doctor.remedy.stages import Sequence
from tfk8s_doctor.report.page import Page
from tfk8s_doctor.report.result import RootResult
from tfk8s_doctor.rules.rule import listed


def add_way_out(page: Page, root: RootResult) -> None:
    sequence = root.sequence
    adoptions = sum(finding.adoption is not None for finding in root.findings)
    if not (sequence.stages or sequence.loops or adoptions):
        return
    page.gap()
    sure = any(finding.severity == "error" for finding in root.findings)
    page.line(("The way out" if sure else "The way out, should it come to that", "bold"))
    if sequence.remaining and not sequence.loops:
        rules = listed(list(dict.fromkeys(finding.rule for finding in sequence.remaining)))
        page.prose(f"First mend what no order of applies cures: {rules}.", indent=2)
    if adoptions:
        page.prose("Write the blocks that take over what exists, with the same options:", indent=2)
        live = ["--live"] if root.clusters else []
        page.command([f"tfk8s-doctor fix {shlex.quote(root.root)}", *live, "--write"], 5)
    add_sequence(page, sequence, root.invocation)


def add_sequence(page: Page, sequence: Sequence, invocation: Invocation) -> None:
    for loop in sequence.loops:
        page.prose(loop.message, indent=2)
        page.sources(loop.edge)
        page.prose(loop.advice, indent=2)
    if sequence.loops or not sequence.stages:
        return
    for number, stage in enumerate(sequence.stages, 1):
        page.prose(f"So that {', and '.join(stage.reasons)}:", lead=f"{number}. ", indent=2, hang=5)
        page.command(invocation.apply_words(stage.targets), 5)
        if stage.arrives_late:
            late = listed(stage.arrives_late)
            page.prose(f"Then wait for {late}, which may come a little later.", indent=5)
    page.line(f"  {len(sequence.stages) + 1}. Then all the rest:")
    page.command(invocation.apply_words(()), 5)
    if invocation.withheld:
        names = listed([f"TF_VAR_{name}" for name in invocation.withheld], len(invocation.withheld))
        page.prose(f"Set {names} first: sensitive values are not printed.", indent=2)
