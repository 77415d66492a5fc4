"""What `fix` prints, run with real Terraform and OpenTofu."""

import json
import subprocess
import time

import pytest

from tests.e2e.harness import open_workspace, start_cluster
from tests.remedy.pieces import (
    crd,
    crd_manifest,
    custom,
    custom_manifest,
    namespace,
    requiring,
)
from tests.support import PROVIDER
from tfk8s_doctor.model.address import quote

KEY = 'it\'s a "b" $(touch x) `touch x` ${c} %{d} \\ \u00e9'
NEW_CLUSTER = """
variable "cluster_host" {}
variable "cluster_token" {}
variable "cluster_ca" {}
resource "terraform_data" "cluster" {
  input = { host = var.cluster_host, token = var.cluster_token, ca = var.cluster_ca }
}
provider "kubernetes" {
  host                   = terraform_data.cluster.output.host
  token                  = terraform_data.cluster.output.token
  cluster_ca_certificate = base64decode(terraform_data.cluster.output.ca)
}
"""
RECORDER = '#!/bin/sh\necho "$*" >>"$HOME/calls"\nexec {} "$@"\n'


@pytest.fixture(scope="module")
def cluster():
    with start_cluster() as started:
        yield started


def write_script(workspace, *options):
    """The engine is wrapped, so that its calls can be counted."""
    recorder = workspace.home / f"recorded-{workspace.engine}"
    recorder.write_text(RECORDER.format(workspace.engine))
    recorder.chmod(0o755)
    (workspace.home / "calls").write_text("")
    done = workspace.doctor("fix", "--live", "--write", "--format", "script", *options, check=True)
    (workspace.home / "fix.sh").write_text(done.stdout)
    return {"TERRAFORM": str(recorder)}


def run_script(workspace, environment):
    """Runs it from outside the root, and returns the engine's calls."""
    workspace.run("sh", "fix.sh", "-auto-approve", "-no-color", cwd="..", env=environment)
    return (workspace.home / "calls").read_text().splitlines()


def assert_settled(workspace, *options):
    workspace.terraform("plan", "-detailed-exitcode", *options)


def create_namespace(cluster, name):
    status, answer = cluster.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
    assert status == 201
    return answer["metadata"]["uid"]


def identity(cluster, name):
    metadata = cluster.request("GET", f"/api/v1/namespaces/{name}")[1]["metadata"]
    assert "deletionTimestamp" not in metadata
    return metadata["uid"]


def test_three_stages_with_a_key_that_a_shell_would_obey(workspace):
    both = f"{quote(KEY)} = {crd_manifest('Widget')}, one = {custom_manifest('Widget')}"
    text = f"""variable "note" {{}}
    resource "terraform_data" "nodes" {{ input = var.note }}
    resource "kubernetes_manifest" "all" {{
      for_each = {{ {both} }}
      manifest = each.value
    }}"""
    workspace.write({"main.tf": NEW_CLUSTER + text})
    workspace.terraform("init")
    calls = run_script(workspace, write_script(workspace, "--var", f"note={KEY}"))
    assert [call.split()[0] for call in calls] == ["apply"] * 3
    assert "-target=terraform_data.nodes" in calls[0]
    assert_settled(workspace, f"-var=note={KEY}")
    assert not list(workspace.home.rglob("x"))


def test_imports_in_a_module_go_with_the_stages(workspace, cluster):
    uid = create_namespace(cluster, "imported")
    call = f'module "team" {{\n  source = "./team"\n  for_each = toset([{quote(KEY)}])\n}}\n'
    text = PROVIDER + call + crd("Gadget", "depends_on = [module.team]") + custom("Gadget")
    workspace.write({"main.tf": text, "team/main.tf": namespace("own", '"imported"')})
    workspace.terraform("init")
    assert len(run_script(workspace, write_script(workspace))) == 2
    assert_settled(workspace)
    assert identity(cluster, "imported") == uid
    workspace.terraform("fmt", "-check", "tfk8s-doctor.tf")


def test_opentofu_excludes_moves_and_forgets(cluster):
    before = namespace("old", '"renamed"') + namespace(
        "a", '"retyped"', type="kubernetes_namespace"
    )
    after = namespace("new", '"renamed"') + namespace("a", '"retyped"')
    with open_workspace(cluster, engine="tofu") as workspace:
        workspace.write({"main.tf": PROVIDER + before})
        workspace.terraform("init")
        workspace.terraform("apply", "-auto-approve")
        uids = [identity(cluster, name) for name in ("renamed", "retyped")]
        workspace.write({"main.tf": PROVIDER + after + crd("Gizmo") + custom("Gizmo")})
        calls = run_script(workspace, write_script(workspace))
        assert calls[0].startswith("apply -exclude=kubernetes_manifest.gizmo ")
        assert_settled(workspace)
        assert [identity(cluster, name) for name in ("renamed", "retyped")] == uids
        workspace.terraform("fmt", "-check", "tfk8s-doctor.tf")


def test_commands_stand_in_for_blocks_and_can_be_run_again(workspace, cluster):
    each = f"for_each = toset([{quote(KEY)}])"
    before = namespace("old", '"first"') + namespace("a", '"second"', each, "kubernetes_namespace")
    workspace.write({"main.tf": PROVIDER + before})
    workspace.terraform("init")
    workspace.terraform("apply", "-auto-approve")
    uids = [identity(cluster, name) for name in ("first", "second")]
    after = namespace("new", '"first"') + namespace("a", '"second"', each)
    workspace.write({"main.tf": PROVIDER + after, "versions.tf": requiring("~> 1.0.0")})
    environment = write_script(workspace)
    (workspace.root / "versions.tf").unlink()  # which today's Terraform would refuse
    run_script(workspace, environment)
    calls = run_script(workspace, environment)
    for words in ("import ", "state mv ", "state rm "):
        assert sum(call.startswith(words) for call in calls) == 1
    assert_settled(workspace)
    assert [identity(cluster, name) for name in ("first", "second")] == uids


def test_it_waits_for_a_crd_that_an_application_brings_later(workspace, cluster):
    def definition(kind, group):
        schema = {"type": "object", "properties": {"spec": {"type": "object"}}}
        version = {"name": "v1", "served": True, "storage": True}
        return {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{kind.lower()}s.{group}"},
            "spec": {
                "group": group,
                "scope": "Cluster",
                "names": {"kind": kind, "plural": f"{kind.lower()}s"},
                "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
            },
        }

    workspace.apply_objects(json.dumps(definition("Application", "argoproj.io")))
    text = """resource "kubernetes_manifest" "operator" {
      manifest = { apiVersion = "argoproj.io/v1", kind = "Application", metadata = { name = "a" } }
    }"""
    late = custom("Late", "depends_on = [kubernetes_manifest.operator]")
    workspace.write({"main.tf": PROVIDER + text + late})
    workspace.terraform("init")
    environment = workspace.environment | write_script(workspace) | {"TFK8S_WAIT_SECONDS": "120"}
    calls, command = workspace.home / "calls", ["sh", "fix.sh", "-auto-approve"]
    with subprocess.Popen(command, cwd=workspace.home, env=environment) as script:
        while script.poll() is None and calls.read_text().count("plan ") < 2:
            time.sleep(0.2)
        workspace.apply_objects(json.dumps(definition("Late", "example.com")))
    assert script.returncode == 0
    assert calls.read_text().count("plan ") >= 2
    assert_settled(workspace)


@pytest.mark.parametrize("engine", ["terraform", "tofu"])
def test_two_environments_with_backends_of_their_own_accept_one_file(cluster, engine):
    def root(resource_type):
        head = 'variable "env" {}\nterraform {\n  backend "kubernetes" {}\n}\n'
        shop = namespace("shop", f'"{engine}-${{var.env}}"', "", resource_type)
        only_prod = 'count = var.env == "prod" ? 1 : 0'
        return (
            PROVIDER + head + shop + namespace("pay", f'"{engine}-pay"', only_prod, resource_type)
        )

    def initialise(name):
        settings = (f"secret_suffix={engine}-{name}", f"config_path={workspace.home}/.kube/config")
        workspace.terraform("init", "-reconfigure", *(f"-backend-config={s}" for s in settings))

    names = [f"{engine}-{end}" for end in ("dev", "prod", "pay")]
    files = {f"envs/{name}.tfvars": f'env = "{name}"\n' for name in ("dev", "prod")}
    with open_workspace(cluster, engine=engine) as workspace:
        workspace.write({"main.tf": root("kubernetes_namespace"), **files})
        for name in ("dev", "prod"):
            initialise(name)
            workspace.terraform("apply", "-auto-approve", f"-var-file=envs/{name}.tfvars")
        uids = [identity(cluster, name) for name in names]
        workspace.write({"main.tf": root("kubernetes_namespace_v1")})
        environment = write_script(workspace, "--env", "prod")
        workspace.terraform("fmt", "-check", "tfk8s-doctor.tf")
        initialise("dev")
        refused = workspace.run("sh", "../fix.sh", "-auto-approve", env=environment, check=False)
        assert "may not be that of prod" in refused.stderr
        assert (workspace.home / "calls").read_text() == ""
        workspace.terraform("apply", "-auto-approve", "-var-file=envs/dev.tfvars")
        assert_settled(workspace, "-var-file=envs/dev.tfvars")
        initialise("prod")
        assert len(run_script(workspace, environment)) == 1
        assert_settled(workspace, "-var-file=envs/prod.tfvars")
        assert [identity(cluster, name) for name in names] == uids
