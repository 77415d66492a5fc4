"""What real Terraform makes of each pair, and what `check` does."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass, field

from tests import support
from tests.differential.cases import HERE, PROVIDER, documents, to_hcl
from tests.differential.changes.generator import pairs
from tests.differential.terraform import errors_in, events_of, forget
from tests.e2e.harness import open_workspace, start_cluster
from tests.repositories import Repository
from tfk8s_doctor.kube.builtin import DEFAULT_VERSION

PAIRS_PER_SEED = 300
RECORDED = HERE / "changes" / "recorded"
_BATCH = 50  # so that no run meets the time limit of the harness
_CRD_FILES = ("crds.yaml", "changes/crd.yaml")
_NEVER_APPLIED = "the first apply fails"
_SETTINGS = f"""{PROVIDER}
terraform {{
  required_providers {{
    kubectl = {{ source = "alekc/kubectl" }}
  }}
}}

provider "kubectl" {{
  config_path = "~/.kube/config"
}}
"""


@dataclass
class Score:
    outcomes: Counter = field(default_factory=Counter)
    false_errors: list = field(default_factory=list)
    missed: list = field(default_factory=list)

    @property
    def failures(self):
        return sum(n for outcome, n in self.outcomes.items() if outcome.endswith("fails"))

    @property
    def foreseen(self):
        return self.failures - len(self.missed)


def seeds():
    return sorted(path.stem for path in RECORDED.glob("*.jsonl"))


def record(seed):
    """Returns the report of `check --live`, which only a real cluster can give."""
    cases = pairs(seed, PAIRS_PER_SEED)
    found, live = {}, {"findings": []}
    with start_cluster() as cluster:
        for start in range(0, len(cases), _BATCH):
            with open_workspace(cluster) as workspace:
                outcomes, report = _outcomes(workspace, cases[start : start + _BATCH])
            found |= outcomes
            live["findings"] += report["findings"]
    rows = (
        {"change": case.change, "outcome": outcome, "said": said[:160], "of": case.digest}
        for case in cases
        for outcome, said in [found.get(case.name, ("works", ""))]
    )
    RECORDED.mkdir(exist_ok=True)
    (RECORDED / f"{seed}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return live


def _outcomes(workspace, cases):
    """Each run takes the cases that fail in it out of the files and the state."""
    for name in _CRD_FILES:
        workspace.apply_objects((HERE / name).read_text())
    found = {}

    def fails(outcome, *arguments):
        failed = errors_in(events_of(workspace, *arguments), arguments[0])
        for name, said in failed.items():
            found[name] = outcome, said
            (workspace.root / f"{name}.tf").unlink()
        forget(workspace, failed)
        return failed

    def run(plan_fails, apply_fails):
        while fails(plan_fails, "plan", "-out=plan"):
            pass
        fails(apply_fails, "apply", "plan")

    workspace.write({"settings.tf": _SETTINGS, **{f"{c.name}.tf": c.before for c in cases}})
    workspace.terraform("init")
    run(_NEVER_APPLIED, _NEVER_APPLIED)
    workspace.write({f"{case.name}.tf": case.after for case in cases if case.name not in found})
    live = workspace.report(".", "--live")[1]
    run("plan fails", "apply fails")
    while fails("next plan fails", "plan"):
        pass
    return found, live


def load(seed):
    """The pairs whose first half could be applied, each with its outcome."""
    lines = (RECORDED / f"{seed}.jsonl").read_text().splitlines()
    outcomes = {row["of"]: row["outcome"] for row in map(json.loads, lines)}
    cases = pairs(seed, PAIRS_PER_SEED)
    assert all(case.digest in outcomes for case in cases), f"record {seed} again"
    return [(c, outcomes[c.digest]) for c in cases if outcomes[c.digest] != _NEVER_APPLIED]


def report_since(recorded, folder):
    crds = "".join(
        f'resource "kubernetes_manifest" "crd_{number}" {{\n  manifest = {to_hcl(crd)}\n}}\n'
        for number, crd in enumerate(crd for name in _CRD_FILES for crd in documents(name))
    )
    repository = Repository(folder)
    before = "".join(case.before for case, _ in recorded)
    repository.commit({"settings.tf": _SETTINGS + crds, "main.tf": before})
    repository.write({"main.tf": "".join(case.after for case, _ in recorded)})
    return support.report(
        folder, "--since", "HEAD", "--no-cache", "--kubernetes-version", DEFAULT_VERSION
    )


def score(recorded, report):
    errors = (one for one in report["findings"] if one["severity"] == "error")
    blamed = {one["address"].partition(".")[2] for one in errors}
    total = Score(Counter(outcome for _, outcome in recorded))
    for case, outcome in recorded:
        if (outcome == "works") == (case.name in blamed):
            (total.false_errors if outcome == "works" else total.missed).append(case.change)
    return total
