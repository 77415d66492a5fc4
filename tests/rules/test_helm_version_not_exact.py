import pytest

from tests.builders import findings_of
from tests.charts import HELM, summary

HELM_2 = 'provider "helm" {\n  kubernetes {\n    config_path = "~/.kube/config"\n  }\n}\n'
SOURCE = 'resource "terraform_data" "v" {\n  input = "1.0.0"\n}\n'


def release(rest):
    return f"""
resource "helm_release" "app" {{
  name       = "app"
  chart      = "web"
  repository = "https://charts.example.com"
  {rest}
}}
"""


def severities(folder, text):
    return [f.severity for f in findings_of(folder, text) if f.rule == "helm-version-not-exact"]


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        *(
            (one, ["error"])
            for one in ("~> 1.0", "^1.2.3", "1.x", "1.2.*", ">=1, <2", "", "1.0.0 ")
        ),
        ("1.2", ["warning"]),
        *((one, []) for one in ("1.2.3", "v1.2.3", "1.2.3-rc.x", "1.2.3+x.1")),
    ],
)
def test_only_one_whole_version_can_be_planned(version, expected, tmp_path):
    assert severities(tmp_path, HELM + release(f'version = "{version}"')) == expected


@pytest.mark.parametrize(
    ("provider", "rest", "expected"),
    [
        (HELM_2, "", []),
        ("", "", ["warning"]),
        ("", "set = []", ["error"]),
        ("", 'set {\n name = "a"\n value = "b"\n}', []),
    ],
)
def test_provider_2_takes_a_range(provider, rest, expected, tmp_path):
    assert severities(tmp_path, provider + release(f'version = "1.x"\n{rest}')) == expected


def test_an_unknown_version_needs_its_source_applied_first(tmp_path):
    found = findings_of(tmp_path, HELM + SOURCE + release("version = terraform_data.v.output"))
    assert summary(found) == [("error", "helm-version-not-exact", "helm_release.app")]
    assert list(map(str, found[0].apply_first)) == ["terraform_data.v"]


def test_a_version_that_we_cannot_see_is_taken(tmp_path):
    assert not severities(tmp_path, HELM + 'variable "v" {}\n' + release("version = var.v"))
