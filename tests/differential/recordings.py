"""The sets of cases, and what Terraform did with each."""

from __future__ import annotations

import json
from typing import NamedTuple

from tests.differential.cases import HERE, Case, chosen, samples
from tests.differential.mutations import mutations
from tests.differential.styles import kubectl_mutations, typed_mutations

MUTATIONS_PER_SEED = 300
_FOLDER = HERE / "recorded"
_GENERATORS = {"seed": mutations, "kubectl": kubectl_mutations, "typed": typed_mutations}
_SAID_LENGTH = 160


class Recorded(NamedTuple):
    case: Case
    outcome: str  # works, never settles, plan fails, apply fails, next plan fails, or refused
    said: str


def names():
    return sorted(path.stem for path in _FOLDER.glob("*.jsonl"))


def cases_of(name):
    """`chosen`, or a seed for one resource style: `seed-N`, `kubectl-N`, `typed-N`."""
    if name == "chosen":
        return samples() + chosen()
    style, _, seed = name.partition("-")
    return _GENERATORS[style](int(seed), MUTATIONS_PER_SEED)


def save(name, recorded):
    rows = (
        {"change": case.change, "outcome": outcome, "said": said[:_SAID_LENGTH], "of": case.digest}
        for case, outcome, said in recorded
    )
    _FOLDER.mkdir(exist_ok=True)
    (_FOLDER / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def load(name):
    lines = (_FOLDER / f"{name}.jsonl").read_text().splitlines()
    rows = {row["of"]: row for row in map(json.loads, lines)}
    cases = cases_of(name)
    stale = [case.change for case in cases if case.digest not in rows]
    assert not stale, f"run `python -m tests.differential record {name}`: {stale[0]} is new"
    return [Recorded(c, rows[c.digest]["outcome"], rows[c.digest]["said"]) for c in cases]
