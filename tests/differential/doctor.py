"""Runs `tfk8s-doctor check` over the cases, and holds its findings against Terraform's."""

from __future__ import annotations

import json
from collections import Counter
from contextlib import chdir
from dataclasses import dataclass, field

from click.testing import CliRunner

from tests.differential.cases import KUBECTL, PROVIDER, documents, to_hcl
from tests.e2e.harness.programs import SERVER_VERSION
from tfk8s_doctor.cli.main import cli

FAILURES = ("plan fails", "apply fails", "next plan fails")


@dataclass
class Score:
    outcomes: Counter = field(default_factory=Counter)
    false_errors: list = field(default_factory=list)  # an error, though Terraform succeeds
    missed: list = field(default_factory=list)  # the provider fails, and there is no error
    unwarned: list = field(default_factory=list)  # the plan never settles, and there is no word
    refusals_missed: list = field(default_factory=list)  # the server refuses, with no error
    wrong_phase: list = field(default_factory=list)

    @property
    def refusals_foreseen(self):
        return self.outcomes["refused"] - len(self.refusals_missed)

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
    (folder / "main.tf").write_text(PROVIDER + KUBECTL + crds + "".join(c.text for c in cases))
    arguments = ["check", ".", "--format", "json", "--kubernetes-version", SERVER_VERSION]
    for number in range(len(documents("crds.yaml"))):
        arguments += ["--assume-applied", f"kubernetes_manifest.crd_{number}"]
    environment = {"TFK8S_DOCTOR_CACHE_DIR": str(folder / ".cache")}
    with chdir(folder):
        result = CliRunner().invoke(cli, arguments, env=environment, catch_exceptions=False)
    assert result.exit_code in (0, 1), result.output
    found = {case.name: [] for case in cases}
    for finding in json.loads(result.stdout)["findings"]:
        found[finding["address"].rpartition(".")[2]].append(finding)
    return found


def score(recorded, folder):
    findings = findings_by_case([row.case for row in recorded], folder)
    total = Score(Counter(row.outcome for row in recorded))
    for case, outcome, said in recorded:
        severities = {finding["severity"] for finding in findings[case.name]}
        phases = {one["phase"] for one in findings[case.name] if one["severity"] == "error"}
        at_plan = outcome.endswith("plan fails") or said.startswith("Dry-run")
        if phases and outcome in (*FAILURES, "refused") and ("plan" in phases) != at_plan:
            total.wrong_phase.append(case.change)
        if outcome == "refused":
            total.refusals_missed += [] if "error" in severities else [case.change]
        elif outcome in FAILURES:
            total.missed += [] if "error" in severities else [case.change]
        elif "error" in severities:
            total.false_errors.append(case.change)
        elif outcome == "never settles" and "warning" not in severities:
            total.unwarned.append(case.change)
    return total
