"""`--baseline` and `--write-baseline`."""

import json
import shutil
from pathlib import Path

import pytest

from tests.engine.samples import (
    BACKEND,
    CRD_ERROR,
    ISSUER,
    NAMESPACE,
    OPERATOR,
    SETTINGS,
    config_map,
    findings,
    repository,
)
from tests.support import PROVIDER, report, run, write

STORED = Path(__file__).parent / "stored" / "baseline-format-1.json"
PAIR = PROVIDER + OPERATOR + ISSUER
TWO_ROOTS = {"a/main.tf": PAIR, "b/main.tf": PROVIDER + NAMESPACE + config_map()}


@pytest.fixture
def top(tmp_path):
    return write(repository(tmp_path / "repo"), TWO_ROOTS)


def accept(folder, *paths):
    result = run(folder, "check", *paths, "--write-baseline", "known.json")
    assert result.exit_code == 0, result.output
    return (folder / "known.json").read_text()


def test_stored_file_is_still_read_and_written(top):
    assert findings(top, "--baseline", STORED) == []
    assert accept(top) == STORED.read_text()


def test_only_new_findings_fail(top):
    accept(top)
    result = run(top, "check", "--baseline", "known.json")
    assert (result.exit_code, "2 suppressed" in result.output) == (0, True)
    assert "-target" not in result.output
    write(top, {"a/new.tf": ISSUER.replace("issuer", "new").replace("main", "new")})
    assert findings(top, "--baseline", "known.json") == [
        (*CRD_ERROR[:2], "kubernetes_manifest.new")
    ]
    assert "-target=helm_release.operator" in run(top, "check", "--baseline", "known.json").output


def test_it_survives_moved_lines_and_another_place(top, tmp_path):
    accept(top)
    write(top, {"a/main.tf": PROVIDER + OPERATOR, "a/z.tf": "#\n" + ISSUER.replace("    ", " ")})
    moved = Path(shutil.move(top, tmp_path / "elsewhere"))
    assert findings(moved / "a", "--baseline", "../known.json") == []
    assert findings(tmp_path, "elsewhere", "--baseline", "elsewhere/known.json") == []


def test_accents_may_be_spelt_either_way(top):
    (top / "a").rename(top / "caf\u00e9")
    accept(top)
    (top / "caf\u00e9").rename(top / "cafe\u0301")
    assert findings(top, "--baseline", "known.json") == []


def test_another_fault_in_the_same_object_is_new(tmp_path):
    manifest = ISSUER.replace("cert-manager.io/v1", "v1").replace("ClusterIssuer", "Namespace")
    write(tmp_path, {"main.tf": PROVIDER + manifest.replace("  }\n}", "    spek = 1\n  }\n}")})
    assert "schema-mismatch" in accept(tmp_path)
    write(tmp_path, {"main.tf": PROVIDER + manifest.replace("  }\n}", "    spik = 1\n  }\n}")})
    assert [rule for _, rule, _ in findings(tmp_path, "--baseline", "known.json")] == [
        "schema-mismatch"
    ]


def test_a_warning_does_not_excuse_an_error(tmp_path):
    accept(write(tmp_path, {"main.tf": PAIR + BACKEND}))
    assert findings(tmp_path, "--baseline", "known.json", "--first-apply") == [CRD_ERROR]
    accept(tmp_path, "--first-apply")
    assert findings(tmp_path, "--baseline", "known.json") == []


def test_writing_one_root_keeps_the_others_while_they_exist(top):
    whole = accept(top)
    assert accept(top, "a") == whole
    write(top, {"b/main.tf": "{"})
    assert run(top, "check", "--write-baseline", "known.json").exit_code == 2
    assert (top / "known.json").read_text() == whole
    shutil.rmtree(top / "b")
    assert [row["root"] for row in json.loads(accept(top))["findings"]] == ["a"]


def test_a_document_that_is_a_key_is_not_stored(tmp_path):
    block = """
        resource "kubernetes_manifest" "all" {
          for_each = toset(split("---", file("all.yaml")))
          manifest = yamldecode(each.value)
        }
    """
    yaml = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {dsn: hunter2-value}\n"
    text = accept(write(tmp_path, {"main.tf": PROVIDER, "all.tf": block, "all.yaml": yaml}))
    assert "sha256:" in text
    assert "hunter2" not in text
    assert findings(tmp_path, "--baseline", "known.json") == []


def test_as_a_setting(top):
    write(top, {f"a/{SETTINGS}": 'baseline = "../known.json"'})
    [failure] = report(top)["failures"]
    assert (failure["root"], "--write-baseline" in failure["message"]) == ("a", True)
    accept(top)
    assert [finding["root"] for finding in report(top)["findings"]] == ["b"]
    assert findings(top, "a", "--no-baseline") == [CRD_ERROR]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "upgrade"),
        (lambda text: text.replace('"format_version": 1', '"format_version": "1"'), "lacks a"),
        (lambda text: text.replace('"count": 1', '"count": -1'), "known.json:5:1: finding 1 of"),
        (lambda text: text.replace('"error"', "[]"), 'valid "severity"'),
        (lambda text: text.replace("[\n", "[\n<<<<<<< HEAD\n"), "known.json:5:1: this baseline"),
        (lambda text: text[:80], "not valid JSON"),
        (lambda _: '{"format_version": 1, "clusters": {}}', "not a baseline"),
        (lambda _: "[" * 100_000, "not a baseline"),
    ],
)
@pytest.mark.parametrize("option", ["--baseline", "--write-baseline"])
def test_a_bad_file_is_refused_and_left_alone(top, option, change, words):
    text = change(STORED.read_text())
    result = run(write(top, {"known.json": text.encode()}), "check", option, "known.json")
    assert result.exit_code == 2
    assert words in result.stderr
    assert (top / "known.json").read_text() == text


def test_a_place_that_cannot_be_written(top):
    (top / "file").touch()
    result = run(top, "check", "--write-baseline", "file/known.json")
    assert (result.exit_code, "cannot be written" in result.stderr) == (2, True)
