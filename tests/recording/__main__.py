"""python -m tests.recording [--snapshots | --findings | --verify] CASE... | --all"""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.e2e.harness import HarnessError, install
from tests.e2e.harness.network import enter_private_network
from tests.recording import commands
from tests.recording.case import CASES, Case, CaseError, case_folders
from tests.recording.replay import NoReport

MODES = {
    commands.snapshots: "store the states, plans and snapshots again, and leave case.json alone",
    commands.findings: "write `findings` from today's output, for you to review in the diff",
    commands.verify: "write nothing; compare Terraform and `check --live` with what is stored",
}


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="python -m tests.recording",
        description="Run cases with real Terraform and a real API server, and store what happens."
        " Exits 1 if `check` does not pass one of them. See tests/cases/README.md.",
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="a folder, or a case's name")
    parser.add_argument("--all", action="store_true", help="every case in tests/cases")
    modes = parser.add_mutually_exclusive_group()
    for command, text in MODES.items():
        flag = f"--{command.__name__}"
        modes.add_argument(flag, dest="command", action="store_const", const=command, help=text)
    parser.set_defaults(command=commands.record)
    arguments = parser.parse_args()
    if bool(arguments.cases) == arguments.all:
        parser.error("name some cases, or give --all")
    return arguments


def chosen_cases(arguments):
    folders = [Path(word) if Path(word).is_dir() else CASES / word for word in arguments.cases]
    cases = []
    for folder in folders or case_folders():
        try:
            cases.append(Case(folder))
        except CaseError as error:
            raise CaseError(f"{folder.name}: {error}") from None
    if arguments.command is commands.snapshots:
        return [case for case in cases if "snapshot" in case.runs]
    return cases


def passes(command, case):
    try:
        problems = command(case)
    except (CaseError, HarnessError, NoReport, subprocess.TimeoutExpired) as error:
        problems = [str(error)]
    outcome = case.facts.get("truth", {}).get("outcome", "not recorded")
    print(f"{case.name}: {outcome}", *problems, sep="\n  ", flush=True)
    return not problems


def main():
    arguments = parse_arguments()
    try:
        cases = chosen_cases(arguments)
        install()  # while there is still a network
        if arguments.command is not commands.findings or any("live" in c.runs for c in cases):
            enter_private_network()
    except (CaseError, HarnessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    passed = sum(passes(arguments.command, case) for case in cases)
    print(f"{passed} passed, {len(cases) - passed} failed")
    return 0 if passed == len(cases) else 1


sys.exit(main())
