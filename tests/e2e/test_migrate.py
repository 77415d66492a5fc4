"""What `migrate` writes, applied with real Terraform and OpenTofu."""

import json

import pytest

from tests.e2e.harness import open_workspace
from tests.support import PROVIDER

ROOT = """
variable "env" {}
variable "teams" { type = set(string) }

resource "kubernetes_namespace" "shop" {
  metadata { name = "shop-${var.env}" }
}

resource "kubernetes_secret" "token" {
  count = var.env == "prod" ? 1 : 0
  metadata {
    generate_name = "token-"
    namespace     = kubernetes_namespace.shop.id
  }
  data = { token = "never-shown" }
}

data "kubernetes_namespace" "system" {
  metadata { name = "kube-system" }
}

module "team" {
  source     = "./team"
  for_each   = var.teams
  name       = each.key
  namespace  = kubernetes_namespace.shop.metadata[0].name
  depends_on = [kubernetes_secret.token]
}

output "summary" {
  value = <<-TEXT
    ${kubernetes_namespace.shop.id} beside ${data.kubernetes_namespace.system.id}
    %{for one in kubernetes_secret.token}${one.id}%{endfor}
  TEXT
}
"""
TEAM = """
variable "name" {}
variable "namespace" {}

resource "kubernetes_config_map" "settings" {
  for_each = toset(["a", "b"])
  metadata {
    name      = "${var.name}-${each.key}"
    namespace = var.namespace
  }
  data = { part = each.key }
}

resource "kubernetes_deployment" "web" {
  wait_for_rollout = false
  metadata {
    name      = var.name
    namespace = var.namespace
  }
  spec {
    selector { match_labels = { app = var.name } }
    template {
      metadata { labels = { app = var.name } }
      spec {
        container {
          name  = "web"
          image = "web"
          env_from {
            config_map_ref { name = kubernetes_config_map.settings["a"].metadata[0].name }
          }
        }
      }
    }
  }
}
"""
MOVED = "moved {\n  from = kubernetes_deployment.web\n  to   = kubernetes_deployment.app\n}\n"
ENVIRONMENTS = {"dev": '["red"]', "prod": '["red", "blue"]'}


def uids(workspace):
    kinds = "namespaces,configmaps,secrets,deployments"
    items = json.loads(workspace.kubectl("get", kinds, "-A", "-o", "json").stdout)["items"]
    return {
        (item["kind"], meta.get("namespace"), meta["name"]): meta["uid"]
        for item in items
        if (meta := item["metadata"]).get("namespace", meta["name"]).startswith("shop-")
        and "deletionTimestamp" not in meta
        and meta["name"] != "kube-root-ca.crt"
    }


@pytest.mark.parametrize("engine", ["terraform", "tofu"])
def test_two_applied_environments_keep_every_object(cluster, engine):
    with open_workspace(cluster, engine=engine) as workspace:
        workspace.write({"main.tf": PROVIDER + ROOT, "team/main.tf": TEAM})
        workspace.terraform("init")
        for name, teams in ENVIRONMENTS.items():
            workspace.write({f"{name}.tfvars": f'env = "{name}"\nteams = {teams}\n'})
            workspace.terraform("workspace", "new", name)
            workspace.terraform("apply", "-auto-approve", f"-var-file={name}.tfvars")
        before = uids(workspace)
        assert len(before) == 12
        # A move that no state has made yet.
        workspace.write({"team/main.tf": TEAM.replace('"web" {', '"app" {') + MOVED})

        workspace.doctor("migrate", "--write", check=True)

        for name in ENVIRONMENTS:
            workspace.terraform("workspace", "select", name)
            done = workspace.terraform("apply", "-auto-approve", f"-var-file={name}.tfvars")
            assert " 0 added" in done.stdout and " 0 destroyed" in done.stdout
            workspace.terraform("plan", "-detailed-exitcode", f"-var-file={name}.tfvars")
            addresses = workspace.terraform("state", "list").stdout.split()
            assert addresses and all("_v1." in address for address in addresses)
        assert uids(workspace) == before
        workspace.terraform("fmt", "-check", "tfk8s-doctor.tf")
        assert workspace.doctor("migrate", check=True).stdout == ""
