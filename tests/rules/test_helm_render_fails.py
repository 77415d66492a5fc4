"""Helm's answers here are its real ones. tests/e2e/test_charts.py asks Helm itself."""

import pytest

from tests.charts import chart, local_release, rendered_findings, summary
from tfk8s_doctor.kube.charts.helm import Answer

ERROR = [("error", "helm-render-fails", "helm_release.app")]
STOPPED = "execution error at (app/templates/t.yaml:1:3): no token"
REQUIRED = '{{ required "no token" .Values.token }}'
SCHEMA = "values don't meet the specifications of the schema(s) in the following chart(s):\napp:\n"


def refused(folder, template, error, values="{}"):
    def answer(_, call, __):
        asked.append(call)
        return Answer("", error) if len(asked) == 1 else Answer("")

    asked = []
    text = 'variable "x" {}' + local_release(rest=f"values = [yamlencode({values})]")
    files = chart() | {"app/templates/t.yaml": template}
    return rendered_findings(folder, text, answer, files=files)


@pytest.mark.parametrize(
    ("template", "values", "expected"),
    [
        (REQUIRED, "{}", ERROR),
        (REQUIRED, "{ other = var.x }", ERROR),
        (REQUIRED, "var.x", []),
        ("{{ if .Values.on }}" + REQUIRED + "{{ end }}", "{ on = var.x }", []),
        ('{{ if ne .Values.mode "a" }}{{ fail "no" }}{{ end }}', "{ mode = var.x }", []),
        ('{{ if not (lookup "v1" "Secret" "a" "b") }}' + REQUIRED + "{{ end }}", "{}", []),
        ('{{ if not (.Capabilities.APIVersions.Has "a/v1") }}{{ fail "no" }}{{ end }}', "{}", []),
    ],
)
def test_only_what_we_see_causes_an_error(template, values, expected, tmp_path):
    assert summary(refused(tmp_path, template, STOPPED, values)) == expected


@pytest.mark.parametrize(
    ("complaint", "expected"),
    [
        ("- at '/n': got string, want integer", ERROR),
        ("- n: Invalid type. Expected: integer, given: string", ERROR),
        ("- at '': missing property 'host'", ERROR),
        ("- at '/db/port': got string, want integer", []),
        ("- at '/db': missing property 'port'", []),
        ("- db: port is required", []),
        ("- at '': 'anyOf' failed\n  - at '/n': got string, want integer", []),
    ],
)
def test_a_schema_may_complain_of_a_stand_in(complaint, expected, tmp_path):
    values = '{ n = "a", db = { port = var.x } }'
    assert summary(refused(tmp_path, "", SCHEMA + complaint, values)) == expected


def test_helms_words_are_withheld_where_it_was_given_a_secret(tmp_path):
    (plain,) = refused(tmp_path, REQUIRED, STOPPED, "{ a = { b = 1 } }")
    (secret,) = refused(tmp_path, REQUIRED, STOPPED, "{ a = { b = sensitive(1) } }")
    assert plain.message == "A template of the chart stops: no token."
    assert "no token" not in secret.message + secret.terraform_says


def test_an_error_that_we_do_not_know_is_no_finding(tmp_path):
    assert refused(tmp_path, "", "unknown flag: --include-crds") == []


def with_defaults(folder, error, defaults="", template="", version="3.1.2"):
    answers = iter([Answer("", error), Answer("")])
    text = f'terraform {{\n  required_providers {{ helm = "{version}" }}\n}}' + local_release()
    files = chart() | {"app/values.yaml": defaults, "app/templates/t.yaml": template}
    findings = rendered_findings(folder, text, lambda *_: next(answers), files=files)
    return [finding.severity for finding in findings]


@pytest.mark.parametrize(
    ("complaint", "expected"),
    [
        ("- at '': missing property 'a'", []),
        ("- at '': missing properties 'a', 'b'", ["error"]),
        ("- at '/c': missing property 'a'", ["error"]),
        ("- at '/a': got null, want string", ["error"]),
    ],
)
def test_the_providers_helm_keeps_a_null_default(complaint, expected, tmp_path):
    assert with_defaults(tmp_path, SCHEMA + complaint, "a:\nc: {}\n") == expected


@pytest.mark.parametrize(("key", "expected"), [("a", ["warning"]), ("b", ["error"])])
def test_a_template_may_ask_for_a_null_default(key, expected, tmp_path):
    template = f'{{{{ if not (hasKey .Values "{key}") }}}}{{{{ fail "no" }}}}{{{{ end }}}}'
    assert with_defaults(tmp_path, STOPPED, "a:\n", template) == expected


@pytest.mark.parametrize(
    ("version", "error", "expected"),
    [
        ("2.17.0", SCHEMA + '"file:///values.schema.json#" is not valid against metaschema', 0),
        ("3.1.2", SCHEMA + '"file:///values.schema.json#" is not valid against metaschema', 1),
        ("3.1.2", SCHEMA + "- a: Does not match format 'email'", 0),
        ("2.17.0", SCHEMA + "- a: Does not match format 'email'", 1),
        ("2.17.0", SCHEMA + "- at '/a': got string, want integer", 1),
        ("3.1.2", 'parse error at (app/templates/t.yaml:1): function "fromToml" not defined', 0),
        ("3.1.2", 'parse error at (app/templates/t.yaml:1): function "formToml" not defined', 1),
    ],
)
def test_a_verdict_that_hangs_on_helms_version_is_doubted(version, error, expected, tmp_path):
    assert with_defaults(tmp_path, error, version=version) == ["error" if expected else "warning"]


@pytest.mark.parametrize(("value", "severity"), [("var.token", "warning"), ('""', "error")])
def test_an_empty_default_may_stand_for_a_value_that_is_always_given(value, severity, tmp_path):
    text = 'variable "token" { default = "" }'
    text += local_release(rest=f"values = [yamlencode({{ token = {value} }})]")
    files = chart() | {"app/templates/t.yaml": '{{ required "no token" .Values.token }}'}
    (finding,) = rendered_findings(tmp_path, text, lambda *_: Answer("", STOPPED), files=files)
    assert finding.severity == severity
