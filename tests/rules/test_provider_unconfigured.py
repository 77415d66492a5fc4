import pytest

from tests.builders import manifest, namespace
from tests.support import PROVIDER, found, report, write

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
