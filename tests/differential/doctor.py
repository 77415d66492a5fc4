"""Runs `tfk8s-doctor check` over the cases, and holds its findings against Terraform's."""

from __future__ import annotations

import json
from collections import Counter
from contextlib import chdir
from dataclasses import dataclass, field

from click.testing import CliRunner

from tests.differential.cases import PROVIDER, documents, to_hcl
from tfk8s_doctor.cli.main import cli

FAILURES = ("plan fails", "apply fails", "next plan fails")


@dataclass
class Score:
    outcomes: Counter = field(default_factory=Counter)
    false_errors: list = field(default_factory=list)  # an error, though Terraform succeeds
    missed: list = field(default_factory=list)  # the provider fails, and there is no error
    unwarned: list = field(default_factory=list)  # the plan never settles, and there is no word
    refusals_foreseen: int = 0

    @property
    def failures(self):
        return sum(self.outcomes[outcome] for outcome in FAILURES)

    @property
    def foreseen(self):
        return self.failures - len(self.missed)


def findings_by_case(cases, folder):
    """The CRDs are in the configuration, and taken as applied."""
    crds = "".join(
        f'resource "kubernetes_manifest" "crd_{number}" {{\n  manifest = {to_hcl(crd)}\n}}\n'
        for number, crd in enumerate(documents("crds.yaml"))
    )
    (folder / "main.tf").write_text(PROVIDER + crds + "".join(case.text for case in cases))
    arguments = ["check", ".", "--format", "json"]
    for number in range(len(documents("crds.yaml"))):
        arguments += ["--assume-applied", f"kubernetes_manifest.crd_{number}"]
    environment = {"TFK8S_DOCTOR_CACHE_DIR": str(folder / ".cache")}
    with chdir(folder):
        result = CliRunner().invoke(cli, arguments, env=environment, catch_exceptions=False)
    assert result.exit_code in (0, 1), result.output
    found = {case.name: [] for case in cases}
    for finding in json.loads(result.stdout)["findings"]:
        found[finding["address"].removeprefix("kubernetes_manifest.")].append(finding)
    return found


def score(recorded, folder):
    findings = findings_by_case([row.case for row in recorded], folder)
    total = Score(Counter(row.outcome for row in recorded))
    for case, outcome, _ in recorded:
        severities = {finding["severity"] for finding in findings[case.name]}
        if outcome == "refused":
            total.refusals_foreseen += "error" in severities
        elif outcome in FAILURES:
            total.missed += [] if "error" in severities else [case.change]
        elif "error" in severities:
            total.false_errors.append(case.change)
        elif outcome == "never settles" and "warning" not in severities:
            total.unwarned.append(case.change)
    return total
