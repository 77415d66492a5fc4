"""The action's scripts, with a stand-in for Python. tests/e2e runs them with the real one."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

PROJECT = Path(__file__).parents[1]
ACTION = PROJECT / "action.yml"
[CHECK] = (s for s in yaml.safe_load(ACTION.read_text())["runs"]["steps"] if s.get("id") == "check")
# As setup-python's build does in a container, it starts only with its library on the path.
PYTHON = """#!/bin/sh
case ":$LD_LIBRARY_PATH:" in *":$HOME/python/lib:"*) ;; *) exit 127 ;; esac
if [ "$3" = venv ]; then
  mkdir -p "$4/bin"
  for name in python tfk8s-doctor; do cp "$0" "$4/bin/$name"; done
fi
"""


def test_a_container_job_finds_pythons_library(tmp_path):
    python, output = tmp_path / "python/bin/python", tmp_path / "output"
    python.parent.mkdir(parents=True)
    python.write_text(PYTHON)
    python.chmod(0o755)
    job = {"PATH": os.environ["PATH"], "HOME": tmp_path, "RUNNER_TEMP": tmp_path}
    job |= {"GITHUB_OUTPUT": output, "GITHUB_ACTION_PATH": PROJECT}
    subprocess.run(
        ["bash", PROJECT / "action/install.sh"], env=job | {"PYTHON": python}, check=True
    )
    action = yaml.safe_load(ACTION.read_text())
    values = {f"inputs.{name}": spec["default"] for name, spec in action["inputs"].items()}
    pairs = (line.split("=", 1) for line in output.read_text().splitlines())
    values |= {f"steps.install.outputs.{name}": value for name, value in pairs}
    given = CHECK["env"]
    job |= {name: values.get(text.strip("${} "), "") for name, text in given.items()}
    subprocess.run(["bash", PROJECT / "action/check.sh"], env=job, check=True)
    assert output.read_text().endswith("exit-code=0\n")


@pytest.mark.parametrize("given", [{"PLAN": "my plan.json"}, {"ARGS": "--plan=my plan.json"}])
def test_a_plan_takes_the_place_of_the_base_revision(tmp_path, given):
    program = tmp_path / "program"
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    program.chmod(0o755)
    job = dict.fromkeys(CHECK["env"], "")
    job |= {"PROGRAM": program, "SINCE": "main", "FAIL_ON": "never", "LIVE": "false"} | given
    job |= {"PATH": os.environ["PATH"], "GITHUB_OUTPUT": tmp_path / "output"}
    said = subprocess.check_output(["bash", PROJECT / "action/check.sh"], env=job, text=True)
    assert said.splitlines() == ["check", "--format=github", "--plan=my plan.json", "--"]


@pytest.mark.parametrize(
    ("given", "fetches"),
    [
        ({"EVENT": "push"}, True),
        ({"EVENT": "pull_request", "PULL_REPOSITORY": "own/a"}, True),
        ({"EVENT": "pull_request", "PULL_REPOSITORY": "fork/a"}, False),
        ({"EVENT": "pull_request_target"}, False),
        ({"EVENT": "workflow_run", "RUN_REPOSITORY": "fork/a"}, False),
        ({"EVENT": "issue_comment"}, False),
        ({"EVENT": "pull_request", "FETCH": "true"}, True),
        ({"EVENT": "push", "FETCH": "false"}, False),
    ],
)
def test_it_fetches_unless_the_files_may_be_a_forks(tmp_path, given, fetches):
    job = {"FETCH": "auto", "CACHE": "true", "REPOSITORY": "own/a", "RUNNER_TEMP": tmp_path}
    job |= {"PULL_REPOSITORY": "", "RUN_REPOSITORY": "", "GITHUB_OUTPUT": tmp_path / "output"}
    job |= {"PATH": os.environ["PATH"]} | given
    subprocess.run(["bash", PROJECT / "action/fetch.sh"], env=job, check=True)
    expected = ["fetch=true", f"cache={tmp_path}/tfk8s-doctor-cache"]
    assert job["GITHUB_OUTPUT"].read_text().splitlines() == (
        expected if fetches else ["fetch=false"]
    )
