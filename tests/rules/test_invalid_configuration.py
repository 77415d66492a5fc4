import pytest

from tests.builders import findings_of


@pytest.mark.parametrize(
    ("expression", "severity", "words"),
    [
        ('yamldecode(file("absent.yaml"))', "error", "absent.yaml"),
        ('yamldecode("a: [")', "error", "YAML"),
        ("{ a = 1 }.b", "warning", "may differ from Terraform's"),
    ],
)
def test_an_expression_that_fails(tmp_path, expression, severity, words):
    text = f'resource "kubernetes_manifest" "a" {{\nmanifest = {expression}\n}}\n'
    (finding,) = findings_of(tmp_path, text)
    assert (finding.rule, finding.severity) == ("invalid-configuration", severity)
    assert words in finding.full_message
