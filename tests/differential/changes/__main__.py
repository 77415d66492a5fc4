"""python -m tests.differential.changes record|score [SEED]..."""

import argparse
import tempfile
from pathlib import Path

from tests.differential.changes import judges
from tests.e2e.harness import install


def show(title, score):
    print(f"{title}: {', '.join(f'{n} {outcome}' for outcome, n in score.outcomes.most_common())}")
    print(f"  failures foreseen: {score.foreseen} of {score.failures}")
    print(f"  false errors: {len(score.false_errors)}")
    for label, changes in (("false error", score.false_errors), ("missed", score.missed)):
        for change in changes:
            print(f"  {label}: {change}")


parser = argparse.ArgumentParser(
    prog="python -m tests.differential.changes",
    description="`record` asks real Terraform, then scores. `score` uses what was recorded.",
)
parser.add_argument("verb", choices=["record", "score"])
parser.add_argument("seeds", nargs="*", help="seed-N or parts-N; default: all that are recorded")
arguments = parser.parse_args()
for seed in arguments.seeds or judges.seeds():
    if arguments.verb == "record":
        install()
        live = judges.record(seed)
        show(f"{seed}, --live", judges.score(judges.load(seed), live))
    elif seed not in judges.seeds():
        parser.error(f"{seed} is not recorded")
    recorded = judges.load(seed)
    with tempfile.TemporaryDirectory() as folder:
        report = judges.report_since(recorded, Path(folder))
    show(f"{seed}, --since", judges.score(recorded, report))
