import json

import pytest

from tests.builders import findings_of, release, verdicts
from tests.editing import edited

ERROR = [("error", "helm-values-invalid", "helm_release.app")]


def with_values(text):
    return release(rest=f"values = [{json.dumps(text)}]")


@pytest.mark.parametrize("text", ["- a", "a: b: c", "a:\n\tb: c", "a:b", "absent.yaml"])
def test_what_the_provider_refuses(text, tmp_path):
    assert verdicts(tmp_path, with_values(text)) == ERROR


@pytest.mark.parametrize("text", ["", "# a", "a: b\na: c", "a: b\n---\n- x: y: z", "  a: b\nc: d"])
def test_what_the_provider_takes(text, tmp_path):
    assert verdicts(tmp_path, with_values(text)) == []


def test_the_fault_is_shown_in_the_file(tmp_path):
    text = release(rest='values = [file("v.yaml")]')
    (finding,) = findings_of(tmp_path, text, files={"v.yaml": "a: 1\nb: c: d\n"})
    assert finding.related[0].span[:2] == (str(tmp_path / "v.yaml"), 2)


@pytest.mark.parametrize("values", ['["v.yaml"]', 'file("v.yaml")', "[{ a = 1 }]", "{ a = 1 }"])
def test_the_edit_mends_it(values, tmp_path):
    findings = findings_of(tmp_path, release(rest=f"values = {values}"), files={"v.yaml": "a: 1"})
    assert verdicts(tmp_path, edited(findings)) == []


@pytest.mark.parametrize(("key", "severity"), [("${var.key}", "warning"), ("", "error")])
def test_an_empty_default_may_stand_for_a_key_that_is_always_given(key, severity, tmp_path):
    text = 'variable "key" { default = "" }' + with_values(f"a:\n  b: c\n  {key}: {key}\n")
    assert verdicts(tmp_path, text) == [(severity, *ERROR[0][1:])]
