"""What `fix --edit` writes and says, and how the other commands offer it."""

import json
import subprocess

import pytest

from tests.remedy.edits.editing_roots import (
    FROM_FILE,
    MAP,
    TWO_MAPS,
    changes,
    contents,
    decoded,
    limited,
)
from tests.repositories import PAIR, Repository
from tests.support import PROVIDER, found, report, run, write
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.system import atomic

WRONG, RIGHT = PROVIDER + limited('"0.5"'), PROVIDER + limited('"500m"')


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r\n", 2),
        lambda text: "\ufeff" + text,
        lambda text: text.rstrip(),
        lambda text: text.replace("  ", "\t").replace('"i"', '"é😀"'),
    ],
)
def test_a_file_stays_as_it_was_saved(tmp_path, saved):
    write(tmp_path, {"a.tf": saved(WRONG).encode()})
    patch = run(tmp_path, "fix", "--edit", "--diff").stdout_bytes
    assert changes(tmp_path, {}) == {"a.tf": saved(RIGHT)}
    subprocess.run(["patch", "--binary", "-p1", "-R"], input=patch, cwd=tmp_path, check=True)
    assert contents(tmp_path) == {"a.tf": saved(WRONG)}


def test_modes_and_links_stay(tmp_path):
    write(tmp_path, {".text/pod.tf": WRONG})
    (real := tmp_path / ".text/pod.tf").chmod(0o640)
    (link := tmp_path / "main.tf").symlink_to(real)
    assert "Fixed 1 finding in .text/pod.tf." in run(tmp_path, "fix", "--edit").stdout
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert real.read_text() == RIGHT


@pytest.mark.parametrize("source", ["./.terraform/modules/m", "./submodule", "../outside"])
def test_files_that_are_not_the_repository_s_own_stay(tmp_path, source):
    root = Repository(tmp_path / "root").path
    Repository(root / "submodule")
    call = f'module "m" {{\n  source = "{source}"\n}}\n'
    write(root, {"main.tf": PROVIDER + call, f"{source}/main.tf": limited('"0.5"')})
    run(root, "fix", "--edit")
    assert (root / source / "main.tf").read_text() == limited('"0.5"')


def test_a_module_is_edited_alone(tmp_path):
    variable = 'variable "name" {}\n'
    write(tmp_path, {"main.tf": variable + limited('"0.5"')})
    assert run(tmp_path, "fix", "--edit").exit_code == 0
    assert contents(tmp_path) == {"main.tf": variable + limited('"500m"')}


def test_the_roots_below_a_root_are_edited_since_check_counts_them(tmp_path):
    write(tmp_path, {"main.tf": PROVIDER, "examples/web/main.tf": WRONG})
    assert "has edits for 1 finding" in run(tmp_path, "check").stdout
    assert changes(tmp_path, {}) == {"examples/web/main.tf": RIGHT}


def test_an_edit_for_a_fault_that_another_uncovers_is_listed(tmp_path):
    role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\n"
    role += "metadata:\n  name: r\n  namespace: default\n"
    write(tmp_path, {"main.tf": decoded('file("web.yaml")'), "web.yaml": role})
    output = run(tmp_path, "fix", "--edit").stdout
    assert output.index("- manifest-malformed") < output.index("- namespace-scope")
    assert "namespace" not in (tmp_path / "web.yaml").read_text()


def test_all_files_are_written_or_none(tmp_path, monkeypatch):
    write(tmp_path, {"a.tf": WRONG, "b.tf": limited('"0.5"', "other")})
    before, publish = contents(tmp_path), atomic._publish

    def full_disk(draft, path, replace):
        if path.name == "b.tf":
            raise OSError(28, "No space left on device")
        publish(draft, path, replace)

    monkeypatch.setattr(atomic, "_publish", full_disk)
    result = run(tmp_path, "fix", "--edit")
    assert (result.exit_code, contents(tmp_path)) == (2, before)
    assert "b.tf cannot be written" in result.stderr


def test_without_edit_or_with_diff_nothing_is_written(tmp_path):
    write(tmp_path, {"main.tf": WRONG})
    assert run(tmp_path, "fix").exit_code == 1
    assert '+      containers = [{ name = "c"' in run(tmp_path, "fix", "--edit", "--diff").stdout
    assert run(tmp_path, "fix", "--edit", "--diff", "--write").exit_code == 2
    assert contents(tmp_path) == {"main.tf": WRONG}


def test_the_script_is_for_the_edited_files(tmp_path):
    write(tmp_path, PAIR | {"pod.tf": limited('"0.5"')})
    result = run(tmp_path, "fix", "--edit", "--write", "--format", "script")
    assert (result.exit_code, "-target" in result.stdout) == (0, True)
    assert "Fixed 1 finding in pod.tf." in result.stderr


@pytest.mark.parametrize(
    "neighbour", ["stringData:\n  key: hunter2hunter2\n", "data: {a: aHVudGVy}\n"]
)
def test_no_output_shows_a_secret_beside_an_edit(tmp_path, neighbour):
    secret = MAP.replace("ConfigMap", "Secret").replace("NAME", "s") + neighbour + "status: {}\n"
    write(tmp_path, {"main.tf": PROVIDER + FROM_FILE, "web.yaml": secret})
    patch = run(tmp_path, "fix", "--edit", "--diff").output
    shown = patch + run(tmp_path, "check", "--format", "sarif").output
    assert "-status: " in patch and "hunter" not in shown and "aHVudGVy" not in shown


def test_check_counts_the_safe_edits_without_trying_them(tmp_path, monkeypatch):
    shared = 'locals {\n  cpu = "0.5"\n  all = local.cpu * 4\n}\n' + limited("local.cpu", "shared")
    write(tmp_path, {"main.tf": WRONG + shared})
    monkeypatch.delattr(Run, "with_files")
    assert "`tfk8s-doctor fix --edit` has edits for 1 finding." in run(tmp_path, "check").stdout
    fixable = {one["address"]: one["fixable"] for one in report(tmp_path)["findings"]}
    assert fixable == {"kubernetes_manifest.web": True, "kubernetes_manifest.shared": False}


def applied(text, edits):
    starts = [0, *(at + 1 for at, character in enumerate(text) if character == "\n")]
    for line, column, end_line, end_column, new in sorted(edits, reverse=True):
        start, end = starts[line - 1] + column - 1, starts[end_line - 1] + end_column - 1
        text = text[:start] + new + text[end:]
    return text


def test_json_and_sarif_carry_edits_that_work(tmp_path):
    root = WRONG + FROM_FILE.replace('"web"', '"maps"')
    write(tmp_path, {"main.tf": root, "web.yaml": TWO_MAPS})
    of_json = [
        (*list(edit["location"].values())[1:], edit["text"])
        for finding in report(tmp_path)["findings"]
        for edit in finding["edits"]
    ]
    results = json.loads(run(tmp_path, "check", "--format", "sarif").stdout)["runs"][0]["results"]
    of_sarif = [
        (*one["deletedRegion"].values(), one["insertedContent"]["text"])
        for result in results
        for one in result["fixes"][0]["artifactChanges"][0]["replacements"]
    ]
    assert of_json == of_sarif
    write(tmp_path, {"main.tf": (text := applied(root, of_json))})
    assert "for_each" in text and found(report(tmp_path)) == []


def test_the_hook_edits_the_roots_of_the_commit(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"a/main.tf": PROVIDER, "b/main.tf": WRONG})
    repository.write({"a/main.tf": WRONG})
    result = run(tmp_path, "hook", "--edit", "a/main.tf")
    assert (result.exit_code, result.stderr) == (0, "Fixed 1 finding in a/main.tf.\n")
    assert contents(tmp_path) == {"a/main.tf": RIGHT, "b/main.tf": WRONG}


def test_the_hook_leaves_an_untracked_file_alone(tmp_path):
    repository, draft = Repository(tmp_path), limited('"0.5"', "draft")
    repository.commit({"main.tf": PROVIDER})
    repository.write({"main.tf": WRONG, "draft.tf": draft})
    assert run(tmp_path, "hook", "--edit", "main.tf").exit_code == 1
    assert contents(tmp_path) == {"main.tf": RIGHT, "draft.tf": draft}


def test_the_hook_leaves_a_finding_alone_that_the_baseline_hides(tmp_path):
    repository, accepted = Repository(tmp_path), limited('"0.25"', "accepted")
    repository.commit({"main.tf": PROVIDER, "old.tf": accepted})
    run(tmp_path, "check", "--write-baseline", "known.json")
    repository.write({"main.tf": WRONG})
    run(tmp_path, "hook", "--edit", "--first-apply", "--baseline", "known.json", "main.tf")
    assert (contents(tmp_path)["main.tf"], contents(tmp_path)["old.tf"]) == (RIGHT, accepted)
