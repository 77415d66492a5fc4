"""A root with many manifests, fifty to a module. One in four is decoded from a template."""

from pathlib import Path

MANIFESTS_IN_A_MODULE = 50
PROVIDER = 'provider "kubernetes" {\n  config_path = "~/.kube/config"\n}\n'
CERTIFICATE = """
resource "kubernetes_manifest" "certificate" {
  manifest = {
    apiVersion = "cert-manager.io/v1"
    kind       = "Certificate"
    metadata   = { name = "web", namespace = "default" }
    spec = {
      secretName = "web-tls"
      dnsNames   = ["web.example.com"]
      issuerRef  = { name = "public", kind = "ClusterIssuer" }
    }
  }
}
"""
_MODULE_HEAD = """\
variable "team" {
  type = string
}

locals {
  labels = { team = var.team, managed-by = "terraform" }
}

resource "kubernetes_namespace_v1" "team" {
  metadata {
    name = var.team
  }
}
"""
_LITERAL = """
resource "kubernetes_manifest" "web_@" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata = {
      name      = "web-@"
      namespace = kubernetes_namespace_v1.team.metadata[0].name
      labels    = merge(local.labels, { app = "web-@" })
    }
    spec = {
      selector = { matchLabels = { app = "web-@" } }
      template = {
        metadata = { labels = { app = "web-@" } }
        spec = {
          containers = [{ name = "web", image = "${var.team}/web:@" }]
        }
      }
    }
  }
}
"""
_TEMPLATED = """
resource "kubernetes_manifest" "settings_@" {
  manifest = yamldecode(templatefile("${path.module}/settings.tftpl", {
    name      = "settings-@"
    namespace = kubernetes_namespace_v1.team.metadata[0].name
  }))
}
"""
_TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: ${name}
  namespace: ${namespace}
data:
  mode: fast
"""


def generate(manifests: int, folder: Path) -> Path:
    calls = []
    for first in range(0, manifests, MANIFESTS_IN_A_MODULE):
        team = f"team-{first // MANIFESTS_IN_A_MODULE}"
        numbers = range(first, min(first + MANIFESTS_IN_A_MODULE, manifests))
        blocks = ((_LITERAL if n % 4 else _TEMPLATED).replace("@", str(n)) for n in numbers)
        (folder / team).mkdir(parents=True)
        (folder / team / "main.tf").write_text(_MODULE_HEAD + "".join(blocks))
        (folder / team / "settings.tftpl").write_text(_TEMPLATE)
        calls.append(f'\nmodule "{team}" {{\n  source = "./{team}"\n  team   = "{team}"\n}}\n')
    (folder / "main.tf").write_text(PROVIDER + "".join(calls))
    return folder
