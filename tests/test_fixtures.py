"""The example configurations: whole, as pasted fragments, and as a terminal shows them."""

import re
import shutil

import pytest

from tests.regenerate import FIXTURES, PROJECT, STALE, fixture_output, read
from tests.support import found, report, run, write

CRD, NAMESPACE, FIELD = (
    "crd-created-in-same-plan",
    "namespace-needed-at-plan",
    "field-unknown-at-plan",
)
# Kept apart from the snapshots, so that regenerating those cannot bless a wrong verdict.
VERDICTS = {
    "alpha-new-namespace": [("error", NAMESPACE, "kubernetes_manifest.rates")],
    "new-namespace": [],
    "shared-namespace": [
        ("error", "object-declared-twice", "module.search.kubernetes_namespace_v1.home")
    ],
    "namespace-guard": [("warning", "create-if-absent", "kubernetes_namespace_v1.reports[0]")],
    "alpha-cloud-identity": [("error", FIELD, "kubernetes_manifest.dns_identity")],
    "generated-password": [("note", FIELD, "kubernetes_manifest.ledger")],
    "cert-manager-issuer": [("error", CRD, "kubernetes_manifest.issuer")],
    "new-cluster": [("error", "provider-unknown-at-plan", "kubernetes_manifest.critical")],
    "crd-and-resource": [("error", CRD, "kubernetes_manifest.nightly")],
    "tenant-namespace": [("note", NAMESPACE, "kubernetes_manifest.queue")],
    "tenant-schemaless-crd": [
        ("error", CRD, "kubernetes_manifest.queue"),
        ("error", NAMESPACE, "kubernetes_manifest.queue"),
    ],
}
UNDECLARED_IN_FRAGMENT = {
    "alpha-new-namespace": {"var.currency"},
    "new-namespace": {"var.currency"},
    "alpha-cloud-identity": {"var.namespace"},
    "generated-password": {"var.namespace"},
    "cert-manager-issuer": {"var.issuer"},
    "crd-and-resource": set(),
    "tenant-namespace": {"var.tenant"},
    "tenant-schemaless-crd": {"var.tenant"},
}


@pytest.mark.parametrize("name", FIXTURES)
def test_verdict_and_exit_status(name):
    folder = PROJECT / "fixtures" / name
    assert found(report(folder, "--no-cache")) == VERDICTS[name]
    fails = any(severity == "error" for severity, _, _ in VERDICTS[name])
    assert run(folder, "check", "--no-cache").exit_code == fails


@pytest.mark.parametrize("name", FIXTURES)
def test_whole_output(name):
    output = fixture_output(name)
    assert output == read(f"fixtures/{name}/output.txt"), STALE
    assert max(map(len, output.splitlines())) <= 80


@pytest.mark.parametrize("name", FIXTURES)
def test_has_a_note_and_is_listed(name):
    assert read(f"fixtures/{name}/main.tf").startswith("# ")
    assert f"[{name}]({name})" in read("fixtures/README.md")


@pytest.mark.parametrize("name", UNDECLARED_IN_FRAGMENT)
def test_pasted_resources_get_the_same_finding(name, tmp_path):
    folder = PROJECT / "fixtures" / name
    for path in (folder / "main.tf", *folder.glob("*.yaml")):
        shutil.copy(path, tmp_path)
    assert set(re.findall(r"^(\w+) ", read(folder / "main.tf"), re.MULTILINE)) == {"resource"}

    findings = found(report(tmp_path, "--no-cache"))

    of_pasting = [f for f in findings if f[1] in ("undeclared-reference", "provider-unconfigured")]
    assert [f for f in findings if f not in of_pasting] == VERDICTS[name]
    assert all(severity == "warning" for severity, _, _ in of_pasting)
    assert UNDECLARED_IN_FRAGMENT[name] <= {address for _, _, address in of_pasting}


def test_schemaless_kind_still_fails_once_its_crd_is_applied():
    folder = PROJECT / "fixtures" / "tenant-schemaless-crd"
    document = report(folder, "--no-cache", "--assume-applied", "kubernetes_manifest.queue_crd")
    assert found(document) == [("error", NAMESPACE, "kubernetes_manifest.queue")]


def test_forty_instances_with_one_cause_are_one_entry(tmp_path):
    shutil.copytree(PROJECT / "fixtures" / "crd-and-resource", tmp_path, dirs_exist_ok=True)
    override = """
        resource "kubernetes_manifest" "nightly" {
          count = 40
          manifest = {
            apiVersion = "data.example.com/v1"
            kind       = "Backup"
            metadata   = { name = "b${count.index}", namespace = "default" }
          }
        }"""
    write(tmp_path, {"override.tf": override})

    output = run(tmp_path, "check", "--no-cache").output

    assert output.count("error[") == 1
    assert "Also affected: 39 more instances of kubernetes_manifest.nightly\n" in output
    assert "40 errors (1 cause)." in output
    verbose = run(tmp_path, "check", "--no-cache", "--verbose").output
    assert re.findall(r"nightly\[(\d+)\]", verbose) == [str(index) for index in range(40)]


def test_colour_changes_no_word_and_no_color_turns_it_off():
    folder, plain = PROJECT / "fixtures" / "new-cluster", fixture_output("new-cluster")
    terminal = {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": ""}

    coloured = run(folder, "check", "--no-cache", env=terminal).output

    assert "\x1b[" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain
    assert run(folder, "check", "--no-cache", env=terminal | {"NO_COLOR": "1"}).output == plain


def test_marks_line_up_under_wide_characters(tmp_path):
    text = 'resource "kubernetes_manifest" "a" {\n  manifest = { a = "名前", b = var.b }\n}\n'
    lines = run(write(tmp_path, {"main.tf": text}), "check", "--no-cache").output.splitlines()
    at = next(index for index, line in enumerate(lines) if "^ used here" in line)
    assert lines[at].index("^") == lines[at - 1].index("var.b") + len("名前")
