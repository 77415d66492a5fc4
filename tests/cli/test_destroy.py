"""`--destroy`: its world, and the order that `check` and `fix` give."""

import json
import subprocess

import pytest

from tests.builders import crd, namespace, widget, widget_crd
from tests.repositories import BACKEND
from tests.roots import files_of
from tests.support import PROVIDER, found, report, run, write

CRD, WIDGET = "kubernetes_manifest.crd", "kubernetes_manifest.widget"
RACE = [("warning", "crd-destroyed-first", WIDGET)]
NOTHING_APPLIED = '{"version": 4, "resources": []}'


def root_of(folder, text, **files):
    return write(folder, {"main.tf": PROVIDER + text, **files})


def calls_of_script(folder):
    """The exit status, and each call's folder and arguments."""
    program = write(folder, {"program": '#!/bin/sh\necho "${PWD##*/} $*"\n'}) / "program"
    program.chmod(0o755)
    script = run(folder, "fix", "--destroy", "--format=script").stdout
    command = ["/bin/sh", "-c", script, "sh", "-auto-approve"]
    done = subprocess.run(command, env={"TERRAFORM": program}, capture_output=True, text=True)
    return done.returncode, done.stdout.splitlines()


@pytest.mark.parametrize("backend", ["", BACKEND])
def test_without_a_state_all_counts_as_applied(tmp_path, backend):
    root = root_of(tmp_path, backend + crd() + widget())
    assert found(report(root, "--destroy")) == RACE
    output = run(root, "check", "--destroy").output
    assert f"terraform destroy -target={WIDGET}\n" in output and "terraform apply" not in output
    assert "Assumed that all is applied, in a teardown" in output


def test_what_the_state_lacks_is_not_destroyed(tmp_path):
    root = root_of(tmp_path, crd() + widget(), **{"terraform.tfstate": NOTHING_APPLIED})
    assert found(report(root, "--destroy")) == []


def test_the_script_destroys(tmp_path):
    root = root_of(tmp_path / "shop", crd() + widget())
    calls = [f"shop destroy -target={WIDGET} -auto-approve", "shop destroy -auto-approve"]
    assert calls_of_script(root) == (0, calls)
    powershell = run(root, "fix", "--destroy", "--format=powershell").stdout
    assert powershell.count("@('destroy')") == 2 and "@('apply')" not in powershell
    assert json.loads(run(root, "fix", "--destroy", "--format=json").stdout)["verb"] == "destroy"


@pytest.mark.parametrize(
    "text",
    [
        crd(f"depends_on = [{WIDGET}]") + widget(),
        namespace(meta="lifecycle { prevent_destroy = true }"),
    ],
)
def test_the_script_refuses_where_no_order_helps(tmp_path, text):
    assert calls_of_script(root_of(tmp_path, text)) == (1, [])


def test_instances_of_one_block_are_named_one_by_one(tmp_path):
    instance = {"apiVersion": "shop.example.com/v1", "kind": "Widget", "metadata": {"name": "a"}}
    documents = json.dumps({"crd": json.dumps(widget_crd()), "a": json.dumps(instance)})
    text = (
        f'resource "kubectl_manifest" "all" {{\nfor_each = {documents}\nyaml_body = each.value\n}}'
    )
    [root] = report(root_of(tmp_path, text), "--destroy")["roots"]
    assert [stage["targets"] for stage in root["stages"]] == [['kubectl_manifest.all["a"]']]


def test_roots_go_in_the_reverse_order(tmp_path):
    roots = {"a": crd(), "b": widget(namespace='"shop"'), "c": namespace()}
    write(tmp_path, files_of(roots))
    assert report(tmp_path)["order"] == ["a", "c", "b"]
    assert report(tmp_path, "--destroy")["order"] == ["b", "c", "a"]
    assert "in this order: b, c, a." in run(tmp_path, "check", "--destroy").output
    assert calls_of_script(tmp_path) == (0, [f"{name} destroy -auto-approve" for name in "bca"])


def test_roots_that_need_each_other(tmp_path):
    write(
        tmp_path,
        files_of({"a": crd() + widget(namespace='"shop"'), "b": namespace() + widget("b")}),
    )
    assert calls_of_script(tmp_path) == (1, [])


def test_an_ignore_comment_for_the_other_run_is_not_stale(tmp_path):
    text = crd() + widget(meta="# tfk8s-doctor:ignore crd-destroyed-first")
    root = root_of(tmp_path, text + namespace(meta="# tfk8s-doctor:ignore namespace-scope"))
    assert found(report(root, "--destroy")) == []
    stale = [address for _, rule, address in found(report(root)) if rule == "unused-ignore"]
    assert stale == ["kubernetes_namespace_v1.shop"]


@pytest.mark.parametrize(
    "words", ["check --first-apply", "check --live --dry-run", "fix --edit", "fix --write"]
)
def test_options_that_are_for_an_apply(tmp_path, words):
    result = run(root_of(tmp_path, namespace()), *words.split(), "--destroy")
    assert result.exit_code == 2 and "--destroy" in result.stderr
