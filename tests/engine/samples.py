"""Configurations that the tests of settings, ignores, baselines and Terragrunt share."""

import subprocess

from tests.support import found, report

SETTINGS = ".tfk8s-doctor.toml"
BACKEND = 'terraform {\n  backend "s3" {}\n}\n'
HELM = 'provider "helm" {}\n'
OPERATOR = """\
resource "helm_release" "operator" {
  name       = "cert-manager"
  repository = "https://charts.jetstack.io"
  chart      = "cert-manager"
  values     = ["crds: {enabled: true}"]
}
provider "helm" { kubernetes = { config_path = "~/.kube/config" } }
"""
ISSUER = """\
resource "kubernetes_manifest" "issuer" {
  manifest = {
    apiVersion = "cert-manager.io/v1"
    kind       = "ClusterIssuer"
    metadata   = { name = "main" }
    spec       = { selfSigned = {} }
  }
}
"""
NAMESPACE = """\
resource "kubernetes_namespace_v1" "shop" {
  metadata { name = "shop" }
}
"""
CRD_ERROR = ("error", "crd-created-in-same-plan", "kubernetes_manifest.issuer")
RACE = ("warning", "namespace-race", "kubernetes_config_map_v1.web")


def config_map(name="web", namespace='"shop"', extra=""):
    return f"""\
resource "kubernetes_config_map_v1" "{name}" {{
  metadata {{
    name      = "{name}"
    namespace = {namespace}
  }}
  {extra}
}}
"""


def findings(folder, *arguments, **options):
    return found(report(folder, *arguments, **options))


def repository(folder):
    """Enough of one to mark the project's edge."""
    (folder / ".git").mkdir(parents=True)
    return folder


def commit(folder):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
    for words in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "files"]):
        subprocess.run(["git", *words], cwd=folder, check=True)
