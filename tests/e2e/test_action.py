"""The action's own shell steps, run as a runner would, and the example pipelines."""

import json
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from tests.e2e.harness import program
from tests.e2e.shipping import PROJECT, execute, path_with_tools
from tests.github import github
from tests.repositories import BACKEND, CRD, CRD_YAML, KIND_LINE, PAIR, WIDGET, Repository, under
from tests.support import PROVIDER, write

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
WORKFLOWS = sorted((PROJECT / "examples/github").glob("*.yml"))
PIPELINE = PROJECT / "examples/gitlab/gitlab-ci.yml"
ANNOTATION = (
    f"::error title=tfk8s-doctor (crd-created-in-same-plan),file=infra/widget.tf,line={KIND_LINE},"
)


class Outcome(NamedTuple):
    status: int
    log: str
    summary: str
    exit_code: str


class Runner:
    def __init__(self, temp):
        self.temp = temp

    def run(self, checkout, event=None, inputs=None, variables=None):
        values = {f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()}
        assert {f"inputs.{name}" for name in inputs or {}} <= values.keys()
        values |= {f"inputs.{name}": value for name, value in (inputs or {}).items()}
        values |= {f"github.event.{name}": value for name, value in (event or {}).items()}
        values["steps.python.outputs.python-path"] = sys.executable

        def filled(text):
            return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: values.get(found[1], ""), text)

        output, summary, script = (self.temp / name for name in ("output", "summary", "step.sh"))
        summary.write_text("")
        given = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(PROJECT),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(summary),
            "GITHUB_WORKSPACE": str(checkout.path),
            "RUNNER_TEMP": str(self.temp),
        }
        given |= variables or {}
        log, status = "", 0
        for step in (step for step in ACTION["runs"]["steps"] if "run" in step):
            if not (values["inputs.comment"] == "true" if step["id"] == "comment" else status == 0):
                continue
            output.write_text("")
            script.write_text(step["run"])
            folder = checkout.path / filled(step.get("working-directory", "."))
            env = given | {name: filled(text) for name, text in step["env"].items()}
            shell = ("bash", "--noprofile", "--norc", "-eo", "pipefail", script)
            done = execute(folder, *shell, env=env, status=None)
            log += done.stdout + done.stderr
            for line in output.read_text().splitlines():
                name, _, value = line.partition("=")
                values[f"steps.{step['id']}.outputs.{name}"] = value
            status = status or done.returncode
        exit_code = filled(ACTION["outputs"]["exit-code"]["value"])
        return Outcome(status, log, summary.read_text(), exit_code)


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    return Runner(tmp_path_factory.mktemp("runner temp"))


@pytest.fixture
def origin(tmp_path):
    repository = Repository(tmp_path / "origin")
    repository.git("config", "uploadpack.allowFilter", "true")
    repository.commit({"infra/main.tf": PROVIDER + BACKEND})
    return repository


def pull_request(origin, files, meanwhile=None, *clone_options):
    """A checkout of the test merge, as actions/checkout makes it, and the event."""
    base = origin.git("rev-parse", "main")
    origin.git("switch", "-c", "topic")
    head = origin.commit(files)
    origin.git("switch", "main")
    if meanwhile:
        origin.commit(meanwhile)
    origin.git("switch", "-c", "merge")
    origin.git("merge", "--no-ff", "--no-edit", "topic")
    checkout = origin.clone(origin.path.parent / "checkout", "--depth=1", *clone_options)
    return checkout, {"pull_request.base.sha": base, "pull_request.head.sha": head}


def test_a_pull_request_that_adds_the_pair_is_annotated(runner, origin):
    checkout, event = pull_request(origin, under("infra", PAIR))
    outcome = runner.run(checkout, event, {"working-directory": "infra"})
    assert (outcome.status, outcome.exit_code) == (1, "1"), outcome.log
    assert ANNOTATION in outcome.log
    assert "apply -target=kubernetes_manifest.crd" in outcome.summary
    assert "```mermaid" in outcome.summary
    assert checkout.git("status", "--porcelain") == ""


def test_what_the_base_gained_meanwhile_is_not_this_changes(runner, origin):
    checkout, event = pull_request(origin, {"notes.txt": ""}, under("infra", PAIR))
    outcome = runner.run(checkout, event)
    assert (outcome.status, outcome.exit_code) == (0, "0"), outcome.log
    assert "::warning" not in outcome.log
    assert "No findings" in outcome.summary


def test_the_comment_follows_the_pull_request(runner, origin):
    checkout, event = pull_request(origin, under("infra", PAIR))
    event["pull_request.number"] = "7"
    inputs = {"comment": "true", "github-token": "workflow"}
    with github(comments := []) as variables:
        assert runner.run(checkout, event, {"github-token": "workflow"}, variables).status == 1
        assert comments == []
        assert runner.run(checkout, event, inputs, variables).status == 1
        assert "crd-created-in-same-plan" in comments[0]["body"]
        (checkout.path / "infra/widget.tf").unlink()
        assert runner.run(checkout, event, inputs, variables).status == 0
        [comment] = comments
        assert "No findings" in comment["body"]
        comments.clear()
        assert (runner.run(checkout, event, inputs, variables).status, comments) == (0, [])


def test_a_partial_clone(runner, origin):
    files = under("infra", {**PAIR, "main.tf": PROVIDER})
    checkout, event = pull_request(origin, files, None, "--filter=blob:none")
    assert ANNOTATION in runner.run(checkout, event).log


def test_other_events_and_revisions(runner, origin):
    checkout, event = pull_request(origin, under("infra", PAIR))
    pushed = runner.run(checkout)
    assert (pushed.status, "::warning " in pushed.log) == (0, True)
    assert runner.run(checkout, event, {"since": "none", "fail-on": "warning"}).status == 1
    queued = {"merge_group.base_sha": event["pull_request.base.sha"]}
    assert ANNOTATION in runner.run(checkout, queued).log
    assert ANNOTATION in runner.run(checkout, None, {"since": "origin/main"}).log
    assert ANNOTATION in runner.run(checkout, event, {"args": "--first-apply"}).log
    missing = runner.run(checkout, None, {"since": "nowhere"})
    assert (missing.status, "fetch-depth: 0" in missing.log) == (2, True)


def test_a_whole_clone_stays_whole(runner, origin, tmp_path):
    checkout = origin.clone(tmp_path / "checkout")
    later = origin.commit({"notes.txt": ""})
    assert runner.run(checkout, {"pull_request.base.sha": later}).status == 0
    assert checkout.git("rev-parse", "--is-shallow-repository") == "false"


def test_inputs_are_never_read_as_code(runner, origin):
    odd = "a b $(touch ran) `touch ran` *"
    switch = "{\n  count = var.shop ? 1 : 0\n"
    text = "".join(block.replace("{\n", switch, 1) for block in (CRD, WIDGET))
    root = {"main.tf": PROVIDER + 'variable "shop" {}\n' + text, "crd.yaml": CRD_YAML}
    variables = {"off.tfvars": "shop = false", f"{odd}.tfvars": "shop = true"}
    origin.commit({**under(f"-{odd}", root), **variables, "unnamed/main.tf": "{"})
    inputs = {
        "paths": f"-{odd}\n\n  infra\r\n",
        "var-files": f"off.tfvars\n{odd}.tfvars\n",
        "sarif-file": "out dir/report.sarif",
        "fail-on": "never",
    }
    outcome = runner.run(origin, None, inputs)
    assert (outcome.status, outcome.exit_code) == (0, "1"), outcome.log
    [run] = json.loads((origin.path / "out dir/report.sarif").read_text())["runs"]
    assert [result["level"] for result in run["results"]] == ["error"]
    assert not list(origin.path.rglob("ran"))
    assert runner.run(origin, None, {"fail-on": "never"}).status == 2


@pytest.mark.parametrize("name", ["fail-on", "live", "comment"])
def test_a_bad_input_is_named(runner, origin, name):
    outcome = runner.run(origin, None, {name: "yes"})
    assert (outcome.status, outcome.exit_code) == (2, "2")
    assert f"The input {name} must be" in outcome.log


def test_live_mode_asks_the_cluster(runner, origin, workspace):
    namespace = 'resource "kubernetes_namespace_v1" "own" {\n metadata { name = "shop" }\n}\n'
    origin.commit({"infra/main.tf": PROVIDER + namespace})
    kubeconfig = workspace.home / ".kube/config"
    execute(
        origin.path,
        program("kubectl"),
        "--kubeconfig",
        kubeconfig,
        "create",
        "ns",
        "shop",
        env={"HOME": str(workspace.home)},
    )
    assert runner.run(origin).status == 0
    inputs = {"live": "true", "kubeconfig": str(kubeconfig)}
    outcome = runner.run(origin, None, inputs)
    assert outcome.status == 1, outcome.log
    assert "::error title=tfk8s-doctor (object-exists)" in outcome.log


def test_no_expression_stands_in_a_script():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


@pytest.mark.parametrize(
    ("schema", "files"),
    [
        ("github-actions", ["action.yml"]),
        ("github-workflows", WORKFLOWS),
        ("gitlab-ci", [PIPELINE]),
    ],
)
def test_the_files_fit_their_schemas(schema, files):
    done = execute(
        PROJECT, sys.executable, "-m", "check_jsonschema", "--builtin-schema", schema, *files
    )
    assert "ok" in done.stdout


def test_the_linters_accept_the_workflows_and_the_scripts(tmp_path):
    # As a local action, so that actionlint checks the inputs against action.yml.
    scratch = Repository(tmp_path)
    scratch.write({"action/action.yml": (PROJECT / "action.yml").read_text()})
    for path in WORKFLOWS:
        text = path.read_text().replace("OWNER/tfk8s-doctor@v0.2.0", "./action")
        scratch.write({f".github/workflows/{path.name}": text})
    env = {"PATH": path_with_tools()}
    assert execute(tmp_path, "actionlint", env=env).stdout == ""
    assert execute(PROJECT, "actionlint", *WORKFLOWS, env=env).stdout == ""
    own = PROJECT.glob(".github/workflows/*.yml")
    assert execute(PROJECT, "actionlint", *own, env=env).stdout == ""
    assert execute(PROJECT, "shellcheck", *PROJECT.glob("action/*.sh"), env=env).stdout == ""


def test_the_gitlab_job_writes_its_reports(origin):
    job = yaml.safe_load(PIPELINE.read_text())["tfk8s-doctor"]
    env = {
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": origin.git("rev-parse", "HEAD"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    origin.commit(under("infra", PAIR))
    execute(origin.path, "sh", "-ec", "\n".join(job["script"]), env=env, status=1)
    for name in job["artifacts"]["reports"].values():
        assert "crd-created-in-same-plan" in (origin.path / name).read_text()


def test_the_atlantis_steps_check_the_files_and_then_the_plan(tmp_path):
    settings = yaml.safe_load((PROJECT / "examples/atlantis/repos.yaml").read_text())
    steps = settings["workflows"][settings["repos"][0]["workflow"]]["plan"]["steps"]
    before, after = (step["run"] for step in steps if isinstance(step, dict))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {"PATH": path, "WORKSPACE": "default", "CHECKPOINT_DISABLE": "1"}
    env["SHOWFILE"] = str(tmp_path / "the plan.json")
    failing = write(tmp_path / "failing", PAIR | {"main.tf": PROVIDER})
    said = execute(failing, "sh", "-c", before, env=env, status=1).stdout
    assert "crd-created-in-same-plan" in said
    plain = write(tmp_path / "plain", {"main.tf": 'resource "terraform_data" "a" {}'})
    execute(plain, program("terraform"), "plan", "-out=plan", env=env)
    shown = execute(plain, program("terraform"), "show", "-json", "plan", env=env)
    Path(env["SHOWFILE"]).write_text(shown.stdout)
    assert "No findings" in execute(plain, "sh", "-c", after, env=env).stdout
