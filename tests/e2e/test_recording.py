"""The recorder gives what is stored, and the cases that need a server pass against one."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.recording.case import CASES, Case, case_folders

PROJECT = Path(__file__).resolve().parents[2]
# A dry run cannot be replayed. The other case has a remote backend, which a replay never pulls.
LIVE = [
    *(case.name for case in map(Case, case_folders()) if "live" in case.runs),
    "exists-namespace-in-remote-state",
]


def recorder(*arguments):
    """In a process of its own, since it moves to another network."""
    command = [sys.executable, "-m", "tests.recording", *arguments]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr


def stored(folder):
    files = [folder / "case.json", *folder.glob("recorded/*")]
    return {file.name: json.loads(file.read_text()) for file in files}


@pytest.mark.parametrize(
    "name",
    [
        "provider-unknown-applied-before",  # previous/, with the cluster's credentials in its state
        "import-field-conflict",  # cluster.yaml
    ],
)
def test_recording_again_gives_what_is_stored(name, tmp_path):
    case = Case(shutil.copytree(CASES / name, tmp_path / name))
    shutil.rmtree(case.folder / "recorded")
    del case.facts["truth"]
    case.save()
    recorder(case.folder)
    assert stored(case.folder) == stored(CASES / name), f"run `python -m tests.recording {name}`"


@pytest.mark.parametrize("name", LIVE)
def test_a_case_against_a_server(name):
    recorder("--verify", name)
