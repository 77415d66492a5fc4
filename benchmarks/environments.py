"""A repository of many roots that share five clusters, one for each environment."""

from pathlib import Path

from tests.repositories import Repository

EDITED = "roots/team-1/main.tf"
_ROOT = """\
variable "stage" {}
provider "kubernetes" {
  host = "https://${var.stage}.example.com"
}
module "services" {
  source    = "../../modules/services"
  namespace = "team-@-${var.stage}"
}
"""
_NAMESPACE = """\
variable "namespace" {}
resource "kubernetes_namespace_v1" "team" {
  metadata {
    name = var.namespace
  }
}
"""
_DEPLOYMENT = """\
resource "kubernetes_deployment_v1" "service_@" {
  metadata {
    name      = "service-@"
    namespace = kubernetes_namespace_v1.team.metadata[0].name
    labels    = { service = "service-@" }
  }
  spec {
    selector {
      match_labels = { service = "service-@" }
    }
    template {
      metadata {
        labels = { service = "service-@" }
      }
      spec {
        container {
          name  = "service"
          image = "example.com/service:@"
          env {
            name  = "TEAM"
            value = var.namespace
          }
          resources {
            requests = { cpu = "100m", memory = "64Mi" }
          }
        }
      }
    }
  }
}
"""


def environments(size: int, folder: Path) -> Path:
    """That many roots, which call one module of 20 Deployments. `EDITED` differs from HEAD."""
    deployments = (_DEPLOYMENT.replace("@", str(n)) for n in range(20))
    files = {"modules/services/main.tf": _NAMESPACE + "".join(deployments)}
    for n in range(size):
        files[f"roots/team-{n}/main.tf"] = _ROOT.replace("@", str(n))
        for stage in ("dev", "test", "qa", "staging", "prod"):
            files[f"roots/team-{n}/envs/{stage}.tfvars"] = f'stage = "{stage}"\n'
    repository = Repository(folder)
    repository.commit(files)
    repository.write({EDITED: files[EDITED] + "# edited\n"})
    return folder
