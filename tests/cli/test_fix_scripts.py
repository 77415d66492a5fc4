"""The scripts, run against a program that only records its calls."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.remedy.pieces import (
    crd,
    crd_manifest,
    custom,
    custom_manifest,
    late_operator,
    namespace,
    recorded_namespace,
    requiring,
    snapshot,
    state,
)
from tests.support import PROVIDER, run, write
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.report.fix import powershell

WIDGET = crd("Widget") + custom("Widget")
KEY = 'it\'s a "b" $(touch x) `touch x` ${c} \\ ; * \u2019 \u00e9 \U0001f600\nend\\'
# PowerShell is tried wherever it is installed.
SHELLS = {"script": ["sh"], "powershell": ["pwsh", "-NoProfile", "-File"]}
RECORDER = """
import json, os, sys
words, folder = sys.argv[1:], os.path.dirname(os.path.abspath(__file__))
with open(folder + "/calls", "a") as calls:
    print(json.dumps([os.getcwd(), os.environ.get("TF_WORKSPACE"), words]), file=calls)
answers = json.load(open(folder + "/answers"))
status, text = (answers.get(words[0]) or [[0, ""]]).pop(0)
json.dump(answers, open(folder + "/answers", "w"))
print(text, file=sys.stderr if status else sys.stdout)
sys.exit(status)
"""
NO_CRD = [1, "Error: API did not recognize GroupVersionKind from manifest"]


class Bench:
    def __init__(self, folder, format_name):
        self.folder, self.format_name = folder, format_name
        self.root = folder / "it's $a root"

    def generate(self, text, *options, files=None):
        write(self.root, {"main.tf": (PROVIDER + text).encode(), **(files or {})})
        result = run(self.root, "fix", "--format", self.format_name, *options)
        (self.folder / "fix.ps1").write_bytes(result.stdout_bytes.replace(b"sleep 3", b"sleep 0"))
        return result

    def run(self, *arguments, answers=None, **variables):
        """From another folder than the root, with a relative $TERRAFORM."""
        program = f"#!{sys.executable} -S\n{RECORDER}"
        write(self.folder, {"engine": program, "calls": "", "answers": json.dumps(answers or {})})
        (self.folder / "engine").chmod(0o755)
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LANG": "C.UTF-8"}
        self.done = subprocess.run(
            [*SHELLS[self.format_name], "fix.ps1", *arguments],
            cwd=self.folder,
            env=environment | {"TERRAFORM": "./engine", **variables},
            capture_output=True,
            text=True,
        )
        self.records = list(map(json.loads, (self.folder / "calls").read_text().splitlines()))
        return self.done.returncode, [words for _, _, words in self.records]


@pytest.fixture(params=[name for name, words in SHELLS.items() if shutil.which(words[0])])
def bench(request, tmp_path):
    return Bench(tmp_path, request.param)


def test_text_stays_text_and_every_option_reaches_each_apply(bench):
    both = f"{quote(KEY)} = {crd_manifest('Widget')}, one = {custom_manifest('Widget')}"
    text = f"""variable "note" {{}}
    resource "kubernetes_manifest" "all" {{
      for_each = {{ {both} }}
      manifest = each.value
    }}"""
    bench.generate(text, "--var", f"note={KEY}", "--workspace", "blue")
    status, calls = bench.run("-auto-approve", "two words")
    given, target = ["-auto-approve", "two words"], f"-target=kubernetes_manifest.all[{quote(KEY)}]"
    note = f"-var=note={KEY}"
    assert (status, calls) == (0, [["apply", note, target, *given], ["apply", note, *given]])
    assert {(where, workspace) for where, workspace, _ in bench.records} == {
        (str(bench.root), "blue")
    }
    assert not list(bench.folder.rglob("x"))


def test_it_stops_at_the_first_failure(bench):
    bench.generate(WIDGET)
    status, calls = bench.run(answers={"apply": [[3, "no"]]})
    assert (status, len(calls)) == (3, 1)


def test_it_can_be_pointed_at_another_copy_of_the_root(bench):
    bench.generate(WIDGET)
    bench.root.rename(bench.folder / "moved")
    assert bench.run()[0] != 0
    assert bench.records == []
    assert bench.run(TFK8S_ROOT="moved")[0] == 0
    assert bench.records[0][0] == str(bench.folder / "moved")


def test_it_applies_nothing_until_the_blocks_are_written(bench):
    result = bench.generate(namespace("new"), files=state(recorded_namespace("old")))
    assert (result.exit_code, "--write" in result.stderr) == (0, True)
    assert bench.run() == (1, [])
    run(bench.root, "fix", "--write")
    assert bench.run() == (0, [["apply"]])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (crd("Widget", "depends_on = [kubernetes_manifest.widget]") + custom("Widget"), "No order"),
        (WIDGET + namespace("one") + namespace("two"), "object-declared-twice"),
    ],
    ids=["loop", "edit"],
)
def test_it_applies_nothing_where_the_remedy_is_not_complete(bench, text, words):
    assert bench.generate(text).exit_code == 1
    assert bench.run() == (1, [])
    assert words in bench.done.stderr


def test_a_secret_comes_from_the_environment(bench):
    text = 'variable "pin" { sensitive = true }\nvariable "api-token" {}'
    bench.generate(text, "--var", "pin=hunter2", "--var", "api-token=hunter3")
    assert bench.run(TF_VAR_api_token="t") == (1, [])
    assert "TF_VAR_pin" in bench.done.stderr
    calls = bench.run(TF_VAR_pin="p", TF_VAR_api_token="t $u")[1]
    assert calls == [["apply", "-var=api-token=t $u"]]


def test_a_late_crd_is_waited_for_with_plans(bench):
    bench.generate(late_operator())
    status, calls = bench.run("-auto-approve", "-var", "a=1", "-json", answers={"plan": [NO_CRD]})
    assert (status, [words[0] for words in calls]) == (0, ["apply", "plan", "plan", "apply"])
    assert calls[1] == ["plan", "-input=false", "-no-color", "-var", "a=1"]


def test_the_wait_has_a_limit_and_leaves_other_errors_to_the_apply(bench):
    bench.generate(late_operator())
    status, calls = bench.run(answers={"plan": [NO_CRD]}, TFK8S_WAIT_SECONDS="0")
    assert (status, [words[0] for words in calls]) == (1, ["apply", "plan"])
    assert "Gave up waiting for the CRD" in bench.done.stderr
    calls = bench.run(answers={"plan": [[1, "Error: Unauthorized"]]})[1]
    assert [words[0] for words in calls] == ["apply", "plan", "apply"]


def test_state_commands_run_once_and_a_state_that_cannot_be_read_stops_it(bench):
    old, new = "kubernetes_namespace.shop", "kubernetes_namespace_v1.shop"
    files = state(recorded_namespace("shop", type="kubernetes_namespace")) | snapshot("shop")
    bench.generate(namespace("shop") + requiring("< 1.5"), files=files)

    def changes(listing):
        status, calls = bench.run("-auto-approve", answers={"state": [listing, listing]})
        return status, [words for words in calls if words != ["state", "list"]]

    apply = ["apply", "-auto-approve"]
    assert changes([0, old]) == (0, [["import", new, "shop"], ["state", "rm", old], apply])
    assert changes([0, new]) == (0, [apply])
    assert changes([1, "locked"]) == (1, [["import", new, "shop"]])


def test_powershell_text_is_ascii_in_single_quotes():
    assert powershell.quote('it\'s $a `b` "c"') == "'it''s $a `b` \"c\"'"
    assert powershell.quote("\u2019\U0001f600") == (
        "('' + [char]0x2019 + [char]0xD83D + [char]0xDE00)"
    )


def in_environment(bench, backend, name="prod"):
    files = {f"envs/{one}.tfvars": f'env = "{one}"' for one in ("dev", "prod", "pre-prod")}
    bench.generate(f'variable "env" {{}}\nterraform {{\n{backend}\n}}', "--env", name, files=files)


def initialise(bench, key, folder=".terraform"):
    config = {"bucket": "devops-states", "key": key, "profile": "dev"}
    recorded = json.dumps({"backend": {"type": "s3", "config": config}}, indent=2)
    write(bench.root, {f"{folder}/terraform.tfstate": recorded})


@pytest.mark.parametrize(
    ("name", "key", "runs"),
    [
        ("prod", "shop/PROD.tfstate", True),
        ("prod", "shop/dev.tfstate", False),
        ("prod", "shop/pre-prod.tfstate", False),
        ("pre-prod", "shop/pre_prod.tfstate", True),
        ("pre-prod", "shop/prod.tfstate", False),
        ("prod", "shop.tfstate", False),
    ],
)
def test_it_applies_only_to_the_backend_of_its_environment(bench, name, key, runs):
    in_environment(bench, 'backend "s3" {}', name)
    initialise(bench, key)
    status, calls = bench.run()
    assert (status, len(calls)) == ((0, 1) if runs else (1, 0)), bench.done.stderr
    assert key not in bench.done.stderr


def test_only_its_own_environment_confirms_a_backend(bench):
    in_environment(bench, 'backend "s3" {}')
    initialise(bench, "prod.tfstate")
    initialise(bench, "shop.tfstate", "elsewhere")
    assert bench.run(TF_DATA_DIR="elsewhere", TFK8S_ENVIRONMENT="dev") == (1, [])
    assert bench.run(TF_DATA_DIR="elsewhere", TFK8S_ENVIRONMENT="prod")[0] == 0


def test_it_does_not_apply_in_the_workspace_of_another_environment(bench):
    in_environment(bench, "")
    assert bench.run()[0] == 0
    write(bench.root, {".terraform/environment": "dev"})
    assert bench.run() == (1, [])
    assert bench.run(TF_WORKSPACE="prod")[0] == 0
