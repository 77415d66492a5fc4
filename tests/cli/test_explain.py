"""`explain`, and that each page's example shows its rule."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.charts import HELM
from tests.repositories import Repository
from tests.support import PROVIDER, found, report, run, write
from tfk8s_doctor.rules import pages
from tfk8s_doctor.rules.registry import RULES

NEED_A_CLUSTER = {
    "admission-denied",
    "credentials-refused",
    "permission-missing",
    "namespace-missing",
    "object-missing",
    "release-stuck-pending",
    "import-target-missing",
    "field-manager-conflict",
    "state-unreadable",
}
NEED_ANOTHER_ROOT = {"crd-from-another-root", "output-missing", "roots-need-each-other"}
NEED_HELM = {"helm-render-fails", "helm-kube-version", "helm-crd-in-templates"}
OLD_STATE = {
    "version": 4,
    "resources": [
        {
            "mode": "managed",
            "type": "kubernetes_namespace_v1",
            "name": "batch",
            "provider": 'provider["registry.terraform.io/hashicorp/kubernetes"]',
            "instances": [{"attributes": {"id": "jobs", "metadata": [{"name": "jobs"}]}}],
        }
    ],
}


def hcl_under(rule, heading):
    section = pages.page(rule).partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"^```hcl\n(.*?)^```$", section, re.MULTILINE | re.DOTALL)


def rules_found(folder, rule, text):
    files = {"main.tf": text if 'provider "kubernetes"' in text else PROVIDER + text}
    files |= {"helm.tf": HELM, "gateway/values.yaml": ""}
    files |= {f"charts/{name}/Chart.yaml": f"name: {name}" for name in ("web", "queues", "metrics")}
    files["charts/metrics/templates/NOTES.txt"] = "{{ .Values.server.retention }}"
    if rule == "helm-chart-invalid":
        files["charts/web/values.schema.json"] = '{"type": "object",}'
    if rule == "rename-destroys-object":
        files["terraform.tfstate"] = json.dumps(OLD_STATE)
    options = ["--destroy"] if RULES[rule].runs == ("destroy",) else []
    options += ["--kubernetes-version", "1.31"] if rule == "api-version-deprecated" else []
    return {name for _, name, _ in found(report(write(folder, files), "--no-cache", *options))}


@pytest.mark.parametrize("rule", RULES)
def test_page_has_the_rules_summary_and_three_sections(rule):
    assert pages.summary(rule) == f"{RULES[rule].summary}."
    headings = re.findall(r"^## (.*)", pages.page(rule), re.MULTILINE)
    assert pages.page(rule).startswith(f"# {rule}\n")
    assert headings == ["Example", "Why it fails", "How to fix it"]


def diff_of(rule):
    return re.search(r"^```diff\n(.*?)^```$", pages.page(rule), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("rule", list(filter(diff_of, pages.rule_ids())))
def test_example_of_a_change_shows_its_rule_and_no_other(rule, tmp_path):
    lines = diff_of(rule)[1].splitlines(keepends=True)
    before, after = ("".join(one[1:] or one for one in lines if one[0] != sign) for sign in "+-")
    repository = Repository(tmp_path)
    helm = 'provider "helm" {\n  kubernetes = { config_path = "~/.kube/config" }\n}\n'
    repository.commit({"main.tf": PROVIDER + helm + before})
    repository.write({"main.tf": PROVIDER + helm + after})
    assert {name for _, name, _ in found(report(tmp_path, "--since", "HEAD"))} == {rule}


@pytest.mark.parametrize("rule", [rule for rule in pages.rule_ids() if not diff_of(rule)])
def test_example_shows_its_rule_and_no_other(rule, tmp_path):
    expected = set() if rule in NEED_A_CLUSTER | NEED_ANOTHER_ROOT | NEED_HELM else {rule}
    assert rules_found(tmp_path, rule, hcl_under(rule, "Example")[0]) == expected


@pytest.mark.parametrize(
    "rule",
    [rule for rule in RULES if 'resource "' in "".join(hcl_under(rule, "How to fix it")[:1])],
)
def test_rewritten_example_is_clean(rule, tmp_path):
    assert rules_found(tmp_path, rule, hcl_under(rule, "How to fix it")[0]) == set()


@pytest.mark.parametrize("rule", ["object-exists", "rename-destroys-object"])
def test_added_block_mends_the_example(rule, tmp_path):
    text = hcl_under(rule, "Example")[0] + hcl_under(rule, "How to fix it")[0]
    assert rules_found(tmp_path, rule, text) == set()


def test_lists_every_rule(tmp_path):
    result = run(tmp_path, "explain")
    assert result.exit_code == 0
    assert set(RULES) <= set(result.output.splitlines())


def test_a_pipe_gets_the_markdown(tmp_path):
    result = run(tmp_path, "explain", "namespace-race")
    assert (result.exit_code, result.output) == (0, pages.page("namespace-race"))


@pytest.mark.parametrize(
    ("given", "hint"),
    [
        ("namespace-rase", "Did you mean namespace-race?"),
        ("OBJECT_EXISTS", "Did you mean object-exists?"),
        ("crd-created", "Did you mean crd-created-in-same-plan?"),
        ("../../README", "lists the rules"),
        ("", "lists the rules"),
    ],
)
def test_unknown_rule(given, hint, tmp_path):
    result = run(tmp_path, "explain", given)
    assert (result.exit_code, result.stdout) == (2, "")
    assert hint in result.stderr


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_it_typeset(no_color):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "tfk8s_doctor", "explain", "import-target-missing"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "70", "NO_COLOR": no_color}
    output = b""
    with subprocess.Popen(command, stdout=theirs, env=environment), suppress(OSError):
        os.close(theirs)
        while chunk := os.read(ours, 4096):  # Linux ends a closed terminal with an error
            output += chunk
    os.close(ours)

    assert (b"\x1b[" in output) is not bool(no_color)
    lines = re.sub(r"\x1b\[[\d;]*m", "", output.decode()).splitlines()
    assert {"How to fix it", '      id = "jobs"'} <= set(lines)
    assert not any(line.startswith(("#", "```")) or len(line) > 70 for line in lines)
