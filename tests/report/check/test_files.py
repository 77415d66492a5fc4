"""SARIF, Code Quality and JUnit, and writing several of them in one run."""

import json
from xml.etree import ElementTree

import pytest

from tests.repositories import BACKEND, KIND_LINE, WIDGET
from tests.support import run, write
from tfk8s_doctor.report.check.formats import FORMATS
from tfk8s_doctor.rules.pages import page
from tfk8s_doctor.rules.registry import RULES

BROKEN = {"broken/main.tf": "#\n#\nresource {{{"}


def output(folder, name, *arguments):
    return run(folder, "check", "--format", name, *arguments).stdout


def sarif(folder):
    document = json.loads(output(folder, "sarif"))
    assert document["version"] == "2.1.0"
    [only] = document["runs"]
    return only


def fingerprints(folder):
    found = [result["partialFingerprints"]["tfk8sDoctor/v1"] for result in sarif(folder)["results"]]
    assert found == [issue["fingerprint"] for issue in json.loads(output(folder, "gitlab"))]
    return found


def test_sarif_places_a_result_and_describes_its_rule(checkout):
    (checkout / "infra").rename(checkout / "my infra")
    only = sarif(checkout / "my infra")
    [result], rules = only["results"], only["tool"]["driver"]["rules"]
    assert result["level"] == "error"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20infra/widget.tf", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": KIND_LINE, "startColumn": 18, "endLine": 4, "endColumn": 26},
    }
    assert result["relatedLocations"][0]["message"]["text"].startswith("installs the CRD")
    assert [rule["id"] for rule in rules] == list(RULES)
    rule = rules[result["ruleIndex"]]
    assert rule["id"] == result["ruleId"] == "crd-created-in-same-plan"
    assert rule["help"]["markdown"] == page(rule["id"])
    assert only["invocations"][0]["executionSuccessful"]


def test_sarif_says_that_a_root_could_not_be_checked(checkout):
    [invocation] = sarif(write(checkout, BROKEN))["invocations"]
    [notification] = invocation["toolExecutionNotifications"]
    assert not invocation["executionSuccessful"]
    assert notification["locations"][0]["physicalLocation"]["region"]["startLine"] == 3


def test_a_key_makes_no_link_in_sarif(checkout):
    widget = WIDGET.replace("{\n", '{\n  for_each = toset(["[a](b){0}"])\n', 1)
    [result] = sarif(write(checkout, {"infra/widget.tf": widget}))["results"]
    assert r'widget\["\[a\](b){{0}}"\]' in result["message"]["text"]


def test_a_fingerprint_survives_moves_and_formatting(checkout):
    before = fingerprints(checkout)
    (checkout / "infra/widget.tf").unlink()
    write(checkout, {"infra/moved.tf": "# a\n# b\n" + WIDGET.replace("       =", " =") + BACKEND})
    assert fingerprints(checkout / "infra") == before


def test_fingerprints_differ_between_instances_and_roots(checkout):
    widget = WIDGET.replace("{\n", "{\n  count = 2\n", 1).replace("blue", "w${count.index}")
    write(checkout, {"infra/widget.tf": widget})
    write(checkout / "other", {path.name: path.read_text() for path in checkout.glob("infra/*")})
    assert len(set(fingerprints(checkout))) == 4


def test_code_quality(checkout):
    issues = json.loads(output(write(checkout, BROKEN) / "infra", "gitlab", ".."))
    assert [
        (i["check_name"], i["severity"], i["location"]["path"], i["location"]["lines"]["begin"])
        for i in issues
    ] == [
        ("cannot-check", "blocker", "broken/main.tf", 3),
        ("crd-created-in-same-plan", "critical", "infra/widget.tf", KIND_LINE),
    ]
    assert issues[1]["description"].startswith("kubernetes_manifest.widget: Terraform needs")


def test_junit(checkout):
    write(checkout, {**BROKEN, "später\x01\uffff/main.tf": BACKEND})
    suites = ElementTree.fromstring(output(checkout, "junit"))
    assert [
        (s.get("name"), s.get("tests"), s.get("failures"), s.get("errors")) for s in suites
    ] == [
        ("broken", "1", "0", "1"),
        ("infra", "1", "1", "0"),
        ("später??", "1", "0", "0"),
    ]
    case = suites[1][0]
    assert (case.get("file"), case.get("line")) == ("infra/widget.tf", str(KIND_LINE))
    assert "-target=kubernetes_manifest.crd" in case.find("failure").text


@pytest.mark.parametrize(("level", "failures"), [("error", 0), ("warning", 1)])
def test_a_junit_case_fails_only_with_the_run(checkout, level, failures):
    write(checkout, {"infra/backend.tf": BACKEND})
    result = run(checkout, "check", "--format=junit", "--fail-on", level)
    assert result.exit_code == failures
    assert ElementTree.fromstring(result.stdout).get("failures") == str(failures)
    assert "only on a first apply" in result.stdout


def test_one_run_writes_every_format(checkout, tmp_path):
    options = [f"--output={name}={tmp_path}/new/a={name}" for name in FORMATS]
    result = run(checkout, "check", *options)
    assert (result.exit_code, result.stdout) == (1, output(checkout, "text"))
    for name in FORMATS:
        assert (tmp_path / f"new/a={name}").read_text() == output(checkout, name)


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        (["out.sarif"], "is not FORMAT=FILE"),
        (["html=out"], "is not FORMAT=FILE"),
        (["sarif="], "is not FORMAT=FILE"),
        (["sarif=-"], "use --format sarif"),
        (["sarif=out", "junit=./out"], "named for two formats"),
        (["sarif=infra"], "cannot be written"),
    ],
)
def test_a_bad_output_is_refused(checkout, given, complaint):
    result = run(checkout, "check", *(f"--output={item}" for item in given))
    assert result.exit_code == 2
    assert complaint in result.stderr
