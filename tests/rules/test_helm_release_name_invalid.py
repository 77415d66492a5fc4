import pytest

from tests.builders import findings_of, release


@pytest.mark.parametrize(
    ("name", "phase"),
    [
        ("My_app", "apply"),
        ("a-", "apply"),
        ("a" * 54, "plan"),
        ("${var.x}_db", "apply"),
        ("a" * 53, None),
        ("a.b-1", None),
        ("${var.x}-db", None),
        ("${var.x}", None),
    ],
)
def test_names(name, phase, tmp_path):
    text = 'variable "x" {}' + release().replace('= "app"', f'= "{name}"')
    found = [(f.severity, f.rule, f.phase) for f in findings_of(tmp_path, text)]
    assert found == ([("error", "helm-release-name-invalid", phase)] if phase else [])


@pytest.mark.parametrize(
    ("name", "severity"),
    [("${var.x}", "warning"), ("${var.x}-db", "warning"), ("A${var.x}", "error"), ("db-", "error")],
)
def test_an_empty_default_may_stand_for_a_name_that_is_always_given(name, severity, tmp_path):
    text = release(rest="values = [var.x]").replace('= "app"', f'= "{name}"')
    (finding,) = findings_of(tmp_path, 'variable "x" { default = "" }' + text)
    assert finding.severity == severity
