"""The layers that `split` writes, applied by the real programs."""

import json

import pytest

from tests.e2e.harness import open_workspace
from tests.remedy.split.splitting import CRD_YAML

PIN = "a-pin-that-is-secret"
WIDGET = (
    "{apiVersion: shop.example.com/v1, kind: Widget,"
    ' metadata: {name: "${name}", namespace: default}, spec: {owner: "${owner}"}}'
)
ROOT = {
    "root/main.tf": """
variable "cluster_host" {}
variable "cluster_token" { sensitive = true }
variable "cluster_ca" {}
variable "pin" { sensitive = true }

resource "terraform_data" "cluster" {
  input = { host = var.cluster_host, token = var.cluster_token, ca = var.cluster_ca }
}

locals {
  access = {
    host                   = terraform_data.cluster.output.host
    token                  = terraform_data.cluster.output.token
    cluster_ca_certificate = base64decode(terraform_data.cluster.output.ca)
  }
}

provider "kubernetes" {
  host                   = local.access.host
  token                  = local.access.token
  cluster_ca_certificate = local.access.cluster_ca_certificate
}

provider "helm" {
  kubernetes = local.access
}

resource "helm_release" "operator" {
  name  = "operator"
  chart = "${path.module}/chart"
}

module "shop" {
  source   = "./shop"
  for_each = toset(["a b"])
  pin      = var.pin
}
""",
    "root/terraform.tfvars": f'pin = "{PIN}"\n',
    "root/chart/Chart.yaml": "apiVersion: v2\nname: operator\nversion: 1.0.0\n",
    "root/chart/crds/widgets.yaml": CRD_YAML,
    "root/shop/widget.tftpl": WIDGET,
    "root/shop/main.tf": """
variable "pin" {}

resource "random_password" "admin" {
  length  = 12
  keepers = { where = path.module }
}

resource "kubernetes_secret_v1" "admin" {
  metadata { name = "admin" }
  data      = { password = random_password.admin.result, pin = var.pin }
}

resource "kubernetes_manifest" "widget" {
  manifest = yamldecode(templatefile("${path.module}/widget.tftpl", {
    name  = "blue"
    owner = kubernetes_secret_v1.admin.metadata[0].uid
  }))
}
""",
}
LAYERS = ["01-cluster", "02-crds", "03-workloads"]


def split(workspace, *arguments):
    done = workspace.doctor("split", "root", "--out", "layers", "--format", "json", *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    files = (p for p in workspace.root.glob("layers/**/*") if p.is_file() and not p.is_symlink())
    assert not any(PIN in path.read_text() for path in files)
    return [layer["name"] for layer in json.loads(done.stdout)["layers"]]


def uids(workspace):
    objects = ("widget/blue", "secret/admin", "crd/widgets.shop.example.com")
    listing = json.loads(workspace.kubectl("get", *objects, "-o", "json").stdout)
    return [item["metadata"]["uid"] for item in listing["items"]]


def managed(workspace, folder):
    listing = workspace.terraform("state", "list", cwd=folder).stdout.splitlines()
    return [address for address in listing if not address.startswith("data.")]


def test_layers_apply_in_order_on_a_new_cluster(workspace):
    workspace.write(ROOT)
    assert split(workspace) == LAYERS
    for layer in LAYERS:
        for step in (["init"], ["apply", "-auto-approve"], ["plan", "-detailed-exitcode"]):
            workspace.terraform(*step, cwd=f"layers/{layer}")
    assert [len(managed(workspace, f"layers/{layer}")) for layer in LAYERS] == [2, 2, 1]
    assert len(uids(workspace)) == 3


@pytest.mark.parametrize(
    ("engine", "backend"),
    [
        ("terraform", ""),
        (
            "tofu",
            'backend "kubernetes" {\n secret_suffix = "shop"\n config_path = "~/.kube/config"\n}',
        ),
    ],
    ids=["local", "remote"],
)
def test_an_applied_root_is_handed_over_unchanged(cluster, engine, backend):
    with open_workspace(cluster, engine=engine) as workspace:
        workspace.write(ROOT | {"root/backend.tf": f"terraform {{\n{backend}\n}}\n"})
        workspace.terraform("init", cwd="root")
        workspace.terraform("workspace", "new", "prod", cwd="root")
        first = [
            "-target=helm_release.operator",
            '-target=module.shop["a b"].kubernetes_secret_v1.admin',
        ]
        for targets in (first, []):
            workspace.terraform("apply", "-auto-approve", *targets, cwd="root")
        state, before = workspace.terraform("state", "pull", cwd="root").stdout, uids(workspace)

        assert split(workspace, "--live") == LAYERS
        done = workspace.run("sh", "layers/hand-over.sh", "-no-color")

        assert done.stdout.count("No changes.") == len(LAYERS)
        assert uids(workspace) == before
        held = [address for layer in LAYERS for address in managed(workspace, f"layers/{layer}")]
        assert sorted(held) == sorted(managed(workspace, "root"))
        assert workspace.terraform("state", "pull", cwd="root").stdout == state
        again = workspace.run("sh", "layers/hand-over.sh", check=False)
        assert again.returncode == 1 and "already has resources" in again.stderr


BY_ENVIRONMENT = {
    "shared/crd.yaml": CRD_YAML,
    "root/terraform.tfvars": 'crd = "../shared/crd.yaml"\n',
    "root/envs/dev.tfvars": 'team = "dev"\n',
    "root/envs/prod.tfvars": 'team = "prod"\n',
    "root/widget.tftpl": WIDGET,
    "root/main.tf": """
terraform {
  backend "kubernetes" { config_path = "~/.kube/config" }
}
provider "kubernetes" { config_path = "~/.kube/config" }
variable "crd" {}
variable "team" {}

resource "kubernetes_manifest" "crd" { manifest = yamldecode(file(var.crd)) }
resource "kubernetes_namespace_v1" "team" {
  metadata { name = var.team }
}
resource "kubernetes_config_map_v1" "team" {
  metadata {
    name      = "team"
    namespace = var.team
  }
}
resource "kubernetes_manifest" "widget" {
  manifest = yamldecode(templatefile("widget.tftpl", {
    name  = var.team
    owner = kubernetes_config_map_v1.team.metadata[0].namespace
  }))
}
""",
}


def test_layers_made_for_one_environment_serve_another_with_a_partial_backend(workspace):
    workspace.write(BY_ENVIRONMENT)
    first, second = split(workspace, "--var-file", "envs/dev.tfvars")
    earlier = '-var=backend_of_01_crds={ secret_suffix = "prod-crds" }'
    for layer, suffix, more in ((first, "prod-crds", []), (second, "prod-rest", [earlier])):
        folder = f"layers/{layer}"
        workspace.terraform("init", f"-backend-config=secret_suffix={suffix}", cwd=folder)
        workspace.terraform(
            "apply", "-auto-approve", "-var-file=envs/prod.tfvars", *more, cwd=folder
        )
    widget = json.loads(workspace.kubectl("get", "widget/prod", "-o", "json").stdout)
    assert widget["spec"]["owner"] == "prod"
