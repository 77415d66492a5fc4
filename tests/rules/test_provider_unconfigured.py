import pytest

from tests.builders import inventory_of, manifest, namespace, release
from tests.support import PROVIDER, found, report, write
from tfk8s_doctor.rules.registry import run_rules

WARNING = ("warning", "provider-unconfigured", "kubernetes_namespace_v1.shop")


@pytest.mark.parametrize(
    ("block", "env", "expected"),
    [
        ('provider "kubernetes" {}', {}, [WARNING]),
        ('provider "kubernetes" {}', {"KUBECONFIG": "config"}, [WARNING]),
        ('provider "kubernetes" {}', {"KUBE_CONFIG_PATH": "config"}, []),
        (PROVIDER, {}, []),
    ],
)
def test_what_names_a_cluster(tmp_path, block, env, expected):
    assert found(report(write(tmp_path, {"main.tf": block + namespace()}), env=env)) == expected


ALIASES = """
terraform {
  required_providers {
    kubernetes = { configuration_aliases = [kubernetes.hub] }
  }
}
"""


@pytest.mark.parametrize(
    ("more", "count"),
    [
        ("", 1),
        ('variable "name" {}', 0),
        ('variable "name" {}\nprovider "kubernetes" {}', 0),
        ('variable "name" {}\nterraform {\nbackend "s3" {}\n}', 1),
        (ALIASES + 'provider "aws" { region = "a" }', 0),
        (ALIASES + 'provider "kubernetes" {\nalias = "hub"\nhost = "https://a.test"\n}', 1),
    ],
)
def test_once_for_each_provider_and_not_in_a_library(tmp_path, more, count):
    document = report(write(tmp_path, {"main.tf": namespace() + manifest("a") + more}))
    assert (
        found(document) == [("warning", "provider-unconfigured", "kubernetes_manifest.a")] * count
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (release(), "is given no cluster"),
        ('provider "helm" {\n kubernetes = { config_context = "a" }\n}' + release(), "a context"),
        (
            'provider "kubernetes" {\n host = "https://a"\n config_context = "a"\n}' + namespace(),
            "a context",
        ),
    ],
)
def test_helm_needs_settings_of_its_own_and_a_context_needs_a_file(text, words, tmp_path):
    (finding,) = run_rules(inventory_of(tmp_path, text))
    assert (finding.severity, finding.rule) == ("warning", "provider-unconfigured")
    assert words in finding.message
    assert run_rules(inventory_of(tmp_path, text, environment={"KUBE_CONFIG_PATH": "a"})) == []


@pytest.mark.parametrize(
    ("setting", "warns"),
    [('host = "https://k8s.example.com"', True), ('config_path = "~/.kube/config"', False)],
)
def test_kubectl_has_only_the_default_kubeconfig(setting, warns, tmp_path):
    text = f"""
provider "kubernetes" {{
  {setting}
}}
resource "kubectl_manifest" "a" {{
  yaml_body = yamlencode({{ apiVersion = "v1", kind = "Namespace", metadata = {{ name = "a" }} }})
}}
"""
    findings = run_rules(inventory_of(tmp_path, text))
    assert [f.rule for f in findings] == ["provider-unconfigured"] * warns
