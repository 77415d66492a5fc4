"""python -m tests.differential record|score [chosen] [seed-N] [kubectl-N] [typed-N]..."""

import argparse
import re
import tempfile
from pathlib import Path

from tests.differential import doctor, recordings, terraform
from tests.e2e.harness import install


def record(name):
    install()
    cases = recordings.cases_of(name)
    outcomes = terraform.outcomes(cases)
    recordings.save(name, [recordings.Recorded(case, *outcomes[case.name]) for case in cases])


def show_score(name):
    with tempfile.TemporaryDirectory() as folder:
        score = doctor.score(recordings.load(name), Path(folder))
    print(f"{name}: {', '.join(f'{n} {outcome}' for outcome, n in score.outcomes.most_common())}")
    print(f"  provider failures foreseen: {score.foreseen} of {score.failures}")
    print(f"  server refusals foreseen: {score.refusals_foreseen} of {score.outcomes['refused']}")
    print(f"  false errors: {len(score.false_errors)}")
    lists = {
        "false error": score.false_errors,
        "missed": score.missed,
        "refusal missed": score.refusals_missed,
        "wrong phase": score.wrong_phase,
        "unwarned": score.unwarned,
    }
    for label, changes in lists.items():
        for change in changes:
            print(f"  {label}: {change}")


def set_name(text):
    if not re.fullmatch(r"chosen|(seed|kubectl|typed)-\d+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not chosen, seed-N, kubectl-N or typed-N")
    return text


parser = argparse.ArgumentParser(
    prog="python -m tests.differential",
    description="`record` asks real Terraform, then scores. `score` uses what was recorded.",
)
parser.add_argument("verb", choices=["record", "score"])
parser.add_argument("sets", nargs="*", type=set_name, help="default: all that are recorded")
arguments = parser.parse_args()
for chosen_set in arguments.sets or recordings.names():
    if arguments.verb == "record":
        record(chosen_set)
    elif chosen_set not in recordings.names():
        parser.error(f"{chosen_set} is not recorded")
    show_score(chosen_set)
