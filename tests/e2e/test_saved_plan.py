"""`check --plan`, on plans that Terraform and OpenTofu have made."""

import json
import shutil

import pytest

from tests.e2e.harness import open_workspace
from tests.support import PROVIDER
from tfk8s_doctor.report.check.formats import FORMATS

PASSWORD = "c0rrect-h0rse-battery"
CLUSTER = f"""
apiVersion: v1
kind: ConfigMap
metadata: {{name: inputs, namespace: default}}
data: {{teams: "red,blue", cpu: 1000m}}
---
apiVersion: v1
kind: Secret
metadata: {{name: login, namespace: default}}
stringData: {{word: {PASSWORD}}}
---
apiVersion: v1
kind: Namespace
metadata: {{name: blue}}
"""
INPUTS = """
data "kubernetes_config_map_v1" "inputs" {
  metadata { name = "inputs" }
}
data "kubernetes_secret_v1" "login" {
  metadata { name = "login" }
}
"""
TEAM = """
variable "name" {}
variable "cpu" {}
resource "kubernetes_namespace_v1" "team" {
  metadata { name = var.name }
}
resource "kubernetes_manifest" "quota" {
  manifest = {
    apiVersion = "v1"
    kind       = "ResourceQuota"
    metadata   = { name = "quota", namespace = kubernetes_namespace_v1.team.metadata[0].name }
    spec       = { hard = { cpu = var.cpu } }
  }
}
"""
TEAMS = """
module "team" {
  source   = "%s"
  for_each = toset(split(",", data.kubernetes_config_map_v1.inputs.data.teams))
  name     = each.key
  cpu      = each.key == "red" ? data.kubernetes_config_map_v1.inputs.data.cpu : "2"
}
"""
FAULTS = {
    ("error", "object-exists", 'module.team["blue"].kubernetes_namespace_v1.team'),
    ("error", "value-rewritten", 'module.team["red"].kubernetes_manifest.quota'),
}
# Spellings in which a plan and the files could be taken to differ.
SOUND = {
    "main.tf": PROVIDER
    + r"""
variable "replicas" { type = number }
variable "label" { type = object({ type = string, value = string, more = optional(string, "x") }) }
variable "token_names" { type = set(string) }

resource "kubernetes_config_map_v1" "each" {
  for_each = var.token_names
  metadata { name = "${each.key}-${var.label.more}" }
  data = { type = var.label.type, value = var.label.value }
}
resource "kubernetes_config_map_v1" "counted" {
  count = var.replicas
  metadata { generate_name = "counted-" }
}
resource "terraform_data" "escapes" { input = "$${a} %%{b} \u00e9 e\u0301 \"\t" }
resource "terraform_data" "heredoc" {
  input = <<-EOT
    one

      two $${three}
    EOT
}
resource "terraform_data" "overridden" { input = "before" }
resource "kubernetes_service_v1" "web" {
  metadata { name = "web" }
  spec {
    dynamic "port" {
      for_each = { http = 80, https = 443 }
      content {
        name = port.key
        port = port.value
      }
    }
  }
}
resource "kubernetes_manifest" "late" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "late", namespace = "default" }
    data       = { address = kubernetes_service_v1.web.spec[0].cluster_ip }
  }
}
check "unused" {
  data "kubernetes_all_namespaces" "all" {}
  assert {
    condition     = length(data.kubernetes_all_namespaces.all.namespaces) > 0
    error_message = "none"
  }
}
""",
    "override.tf": 'resource "terraform_data" "overridden" { input = "after" }\n',
    "more.tf.json": json.dumps(
        {"resource": {"terraform_data": {"json": {"input": "$${a}", "triggers_replace": '${"b"}'}}}}
    ),
}
VALUES = ("-var=replicas=2", '-var=label={type="a",value="b"}', '-var=token_names=["x","y"]')


@pytest.fixture(params=["terraform", "tofu"])
def workspace(request, cluster):
    with open_workspace(cluster, engine=request.param) as opened:
        yield opened


def plan(workspace, *arguments, check=True):
    workspace.terraform("init")
    workspace.terraform("plan", "-out=saved", *arguments, check=check)
    workspace.write({"plan.json": workspace.terraform("show", "-json", "saved").stdout})


def verdicts(workspace, *options):
    _, report = workspace.report(".", "--plan", "plan.json", *options)
    assert not report["failures"]
    return {(one["severity"], one["rule"], one["address"]) for one in report["findings"]}


def test_values_and_instances_come_from_the_plan_even_for_a_module_that_is_not_here(workspace):
    workspace.apply_objects(CLUSTER)
    (workspace.home / "team").mkdir()
    (workspace.home / "team/main.tf").write_text(TEAM)
    source = shutil.make_archive(workspace.home / "team", "zip", workspace.home / "team")
    workspace.write({"main.tf": PROVIDER + INPUTS + TEAMS % source})
    plan(workspace)
    assert verdicts(workspace, "--live") == FAULTS
    assert verdicts(workspace) == {one for one in FAULTS if one[1] == "value-rewritten"}
    shutil.rmtree(workspace.root / ".terraform/modules")
    assert verdicts(workspace, "--live") == FAULTS


def test_a_sound_root_is_quiet_at_each_point_of_its_life(workspace):
    workspace.write(SOUND)
    first = ["-target=kubernetes_service_v1.web"]
    again = ["-replace=kubernetes_manifest.late"], ["-refresh-only"], ["-var=replicas=1"]
    for options in (first, [], *again):
        plan(workspace, *VALUES, *options)
        assert verdicts(workspace) == verdicts(workspace, "--live") == set(), options
        workspace.terraform("apply", "saved")


def test_a_plan_that_failed_is_explained(workspace):
    manifest = 'apiVersion = "apps/v1", kind = "Deploymnt", metadata = { name = "web" }'
    typo = f'resource "kubernetes_manifest" "web" {{\n  manifest = {{ {manifest} }}\n}}\n'
    workspace.write({"main.tf": PROVIDER + typo})
    plan(workspace, check=False)
    assert verdicts(workspace) == {("error", "kind-not-served", "kubernetes_manifest.web")}


def test_no_format_shows_a_secret_of_the_plan(workspace):
    workspace.apply_objects(CLUSTER)
    leaks = """
    variable "word" { sensitive = true }
    resource "kubernetes_manifest" "leak" {
      for_each = toset(["data", "variable"])
      manifest = {
        apiVersion = "v1"
        kind       = "Service"
        metadata   = { name = each.key, namespace = "default" }
        spec = {
          type  = each.key == "data" ? data.kubernetes_secret_v1.login.data.word : var.word
          ports = [{ port = 80 }]
        }
      }
    }
    """
    workspace.write({"main.tf": PROVIDER + INPUTS + leaks})
    plan(workspace, f"-var=word={PASSWORD}-too")
    assert len(verdicts(workspace, "--live")) == 2
    outputs = [f"--output={name}={name}.out" for name in FORMATS]
    shown = workspace.doctor("check", "--plan=plan.json", "--live", "--dry-run", *outputs).stdout
    shown += "".join((workspace.root / f"{name}.out").read_text() for name in FORMATS)
    shown += workspace.doctor("fix", "--plan=plan.json", "--live").stdout
    assert "kubernetes_manifest.leak" in shown and PASSWORD not in shown


def test_what_is_not_this_roots_plan_is_refused(offline_workspace):
    workspace = offline_workspace
    block = 'resource "terraform_data" "%s" {}\n'
    workspace.write({"main.tf": block % "one", "other/main.tf": block % "two"})
    plan(workspace)
    workspace.write({"log.json": workspace.terraform("plan", "-json").stdout})
    for root, file, words in [
        ("other", "plan.json", "the plan of another root"),
        (".", "saved", "this is the binary plan"),
        (".", "log.json", "the log that `plan -json` prints"),
    ]:
        done = workspace.doctor("check", root, "--plan", file)
        assert done.returncode == 2 and words in done.stdout + done.stderr
