"""What `migrate` renames and hands over, and what it leaves."""

import json
import subprocess

import pytest

from tests.repositories import BACKEND, Repository, under
from tests.support import PROVIDER, found, report, run, write
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.remedy.migration import mentions
from tfk8s_doctor.system import atomic

BLOCKS = "tfk8s-doctor.tf"
CALL = 'module "m" {\n  source = "../m"\n}\n'


def namespace(name='"shop"', extra="# none", label="a", type="kubernetes_namespace"):
    return (
        f'resource "{type}" "{label}" {{\n  {extra}\n  metadata {{\n    name = {name}\n  }}\n}}\n'
    )


def state(*instances, type="kubernetes_namespace"):
    """Each instance is a name, or a name and more of its entry."""
    pairs = [(one, {}) if isinstance(one, str) else one for one in instances]
    resource = {
        "mode": "managed",
        "type": type,
        "name": "a",
        "provider": 'provider["registry.terraform.io/hashicorp/kubernetes"]',
        "instances": [
            {"attributes": {"id": name, "metadata": [{"name": name}]}, **more}
            for name, more in pairs
        ],
    }
    return json.dumps({"version": 4, "resources": [resource]})


def requiring(name, version):
    entry = f'{name} = {{ source = "hashicorp/{name}", version = "{version}" }}'
    return f"terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n"


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes().decode() for path in paths}


def migrated(folder, files, *options, status=0):
    """The files that have changed. A second run must change none."""
    before = contents(write(folder, files))
    result = run(folder, "migrate", "--write", *options)
    assert result.exit_code == status, result.output
    after = contents(folder)
    assert run(folder, "migrate", "--write", *options).exit_code == status
    assert contents(folder) == after
    return {name: text for name, text in after.items() if before.get(name) != text}


def test_references_are_renamed_and_lookalikes_are_not(tmp_path):
    text = """
data "kubernetes_namespace@" "a" {
  metadata {
    name = "kube-system"
  }
}
# kubernetes_namespace.a
locals {
  text   = "kubernetes_namespace.a é😀 ${kubernetes_namespace@.a.id} $${kubernetes_namespace.a.id}"
  looped = [for kubernetes_namespace in [{ a = 1 }] : kubernetes_namespace.a]
  keyed  = { kubernetes_namespace = { a = 1 }, (kubernetes_namespace@.a.id) = 2 }
  inner  = local.keyed.kubernetes_namespace.a
  splat  = (kubernetes_namespace@.a).metadata[*].name
  long   = resource.kubernetes_namespace@.a.id
  read   = data.kubernetes_namespace@.a.id
  here   = <<-TEXT
    kubernetes_namespace.a
      %{if kubernetes_namespace@.a.id != ""}${data.kubernetes_namespace@.a.id}%{endif}
  TEXT
}
output "o" {
  value      = 1
  depends_on = [kubernetes_namespace@.a, "kubernetes_namespace@.a"]
}
check "c" {
  assert {
    condition     = kubernetes_namespace@.a.id != ""
    error_message = "kubernetes_namespace.a"
  }
}
moved {
  from = kubernetes_namespace.old
  to   = kubernetes_namespace.a
}
"""
    block = namespace(type="kubernetes_namespace@")
    files = {"main.tf": PROVIDER + block + text, "override.tf": block}
    changed = migrated(tmp_path, {name: one.replace("@", "") for name, one in files.items()})
    assert changed.pop(BLOCKS).count("import {") == 1
    assert changed == {name: one.replace("@", "_v1") for name, one in files.items()}


@pytest.mark.parametrize("saved", [lambda t: t.replace("\n", "\r\n"), lambda t: "\ufeff" + t])
def test_the_patch_is_what_write_does_and_files_stay_as_saved(tmp_path, saved):
    files = {"main.tf": saved(namespace() + PROVIDER).encode()}
    patch = run(write(tmp_path / "a", files), "migrate").stdout_bytes
    assert contents(tmp_path / "a") == {"main.tf": files["main.tf"].decode()}
    subprocess.run(["patch", "--binary", "-p1"], input=patch, cwd=tmp_path / "a", check=True)
    changed = migrated(tmp_path / "b", files)
    assert changed == contents(tmp_path / "a")
    assert changed["main.tf"] == saved(namespace(type="kubernetes_namespace_v1") + PROVIDER)


def test_a_data_source_in_a_check_block_is_renamed_too(tmp_path):
    text = """
check "up" {
  data "kubernetes_service@" "web" {
    metadata {
      name = "web"
    }
  }
  assert {
    condition     = data.kubernetes_service@.web.id != ""
    error_message = "It is gone."
  }
}
"""
    changed = migrated(tmp_path, {"main.tf": PROVIDER + text.replace("@", "")})
    assert changed == {"main.tf": PROVIDER + text.replace("@", "_v1")}


def test_the_check_since_the_last_commit_finds_nothing(tmp_path):
    Repository(tmp_path).commit({"main.tf": PROVIDER + BACKEND + namespace()})
    new = namespace('"new"', label="b")
    changed = migrated(tmp_path, {"new.tf": new}, "--since", "HEAD")
    assert changed[BLOCKS].count("import {") == 1  # what is not applied cannot be imported
    assert found(report(tmp_path, "--since", "HEAD")) == []


def test_each_environment_imports_its_own_even_if_one_is_named(tmp_path):
    block = namespace('"shop-${var.env}"', 'count = var.env == "dev" ? 0 : 1')
    files = {f"{name}.tfvars": f'env = "{name}"' for name in ("dev", "prod", "staging")}
    files["main.tf"] = PROVIDER + BACKEND + 'variable "env" {}\n' + block
    text = migrated(tmp_path, files, "--env", "dev")[BLOCKS]
    assert (
        '({\n    "prod"    = ["shop-prod"]\n    "staging" = ["shop-staging"]\n  }, var.env' in text
    )


def test_a_default_is_not_taken_for_what_an_unseen_state_holds(tmp_path):
    text = PROVIDER + BACKEND + 'variable "n" { default = "x" }\n' + namespace("var.n")
    assert "}, var.n, [])" in migrated(tmp_path, {"main.tf": text})[BLOCKS]


def test_every_local_workspace_is_read(tmp_path):
    files = {
        "main.tf": PROVIDER + namespace("terraform.workspace"),
        "terraform.tfstate": state("default"),
        "terraform.tfstate.d/blue/terraform.tfstate": state("blue"),
    }
    text = migrated(tmp_path, files)[BLOCKS]
    assert '"blue"    = ["blue"]\n    "default" = ["default"]\n  }, terraform.workspace' in text


def test_the_state_gives_keys_and_ids_that_the_files_hide(tmp_path):
    text = PROVIDER + 'variable "v" {}\n' + namespace("each.value", "for_each = var.v")
    files = {"main.tf": text, "terraform.tfstate": state(("one", {"index_key": "${k}"}))}
    blocks = migrated(tmp_path, files)[BLOCKS]
    assert 'to = kubernetes_namespace_v1.a["$${k}"]' in blocks and '"one"' in blocks


def test_an_import_block_that_is_there_is_renamed_and_not_repeated(tmp_path):
    written = 'import {\n  to = module.m.kubernetes_namespace.a\n  id = "shop"\n}\n'
    changed = migrated(tmp_path, {"a/main.tf": PROVIDER + CALL + written, "m/m.tf": namespace()})
    assert "to = module.m.kubernetes_namespace_v1.a" in changed["a/main.tf"]
    assert "import {" not in changed[f"a/{BLOCKS}"]


def test_a_shared_module_goes_only_with_all_its_roots(tmp_path):
    root = {"main.tf": PROVIDER + CALL}
    Repository(tmp_path).commit(under("a", root) | under("b", root) | {"m/m.tf": namespace()})
    assert migrated(tmp_path, {}, "a", status=1) == {}
    assert "b uses it too" in run(tmp_path, "migrate", "a").stderr
    assert migrated(tmp_path, {}, "m", status=1) == {}
    assert migrated(tmp_path, {}).keys() == {f"a/{BLOCKS}", f"b/{BLOCKS}", "m/m.tf"}


def test_a_module_stays_if_a_root_of_it_cannot_be_read(tmp_path):
    files = {"a/main.tf": PROVIDER + CALL, "b/main.tf": PROVIDER + CALL, "b/x.tf": "broken {"}
    assert migrated(tmp_path, files | {"m/m.tf": namespace()}, status=2) == {}


def test_a_linked_file_ties_two_blocks_together(tmp_path):
    output = 'output "o" { value = kubernetes_namespace.a.id }\n'
    hidden = PROVIDER + 'variable "v" {}\n' + namespace("var.v")
    write(tmp_path, {"a/main.tf": PROVIDER + namespace(), "a/o.tf": output, "b/main.tf": hidden})
    (tmp_path / "b/o.tf").symlink_to("../a/o.tf")
    assert migrated(tmp_path, {}, status=1) == {}


HPA = """resource "kubernetes_horizontal_pod_autoscaler" "a" {
  metadata { name = "a" }
  spec {
    metric { type = "Resource" }
  }
}"""
TRIGGER = """resource "terraform_data" "t" {
  lifecycle { replace_triggered_by = [kubernetes_namespace.a] }
}"""
DOWNLOADED = {"Key": "m", "Source": "git::https://example.com/m", "Dir": ".terraform/modules/m"}
IN_JSON = json.dumps({"output": {"o": {"value": "${kubernetes_namespace.a.id}"}}})


@pytest.mark.parametrize(
    ("text", "files", "reason"),
    [
        (namespace(type="kubernetes_ingress"), {}, "another schema"),
        (namespace(extra="data_wo = {}", type="kubernetes_secret"), {}, "write-only"),
        (
            namespace(extra="binary_data = {}\nimmutable = true", type="kubernetes_secret"),
            {},
            "replaces",
        ),
        (
            namespace(extra="spec { ttl_seconds_after_finished = 1 }", type="kubernetes_job"),
            {},
            "may be gone",
        ),
        (HPA, {}, "without spec.metric"),
        (namespace(type="kubernetes_default_service_account"), {}, "how its type is imported"),
        (namespace() + namespace('"b"', type="kubernetes_namespace_v1"), {}, "is taken"),
        (namespace() + "removed { from = kubernetes_namespace_v1.a }", {}, "is taken"),
        (namespace("var.v") + 'variable "v" {}', {}, "not seen"),
        (namespace(extra="count = var.v") + 'variable "v" {}', {}, "count depends on var.v"),
        (namespace('sensitive("s")'), {}, "secret"),
        (namespace() + 'terraform { required_version = "~> 1.5.0" }', {}, "1.7"),
        (namespace() + requiring("kubernetes", "~> 2.3.0"), {}, "has no kubernetes_namespace_v1"),
        (namespace() + TRIGGER, {}, "replace_triggered_by"),
        (namespace(), {"o.tf.json": IN_JSON}, "JSON is not edited"),
        (namespace(), {"tests/a.tftest.hcl": "x = kubernetes_namespace.a.id"}, "a.tftest.hcl"),
        (namespace(), {"main.tofu": PROVIDER + namespace()}, "main.tf names it too"),
        (namespace(), {"terraform.tfstate": state(("shop", {"status": "tainted"}))}, "tainted"),
        (
            namespace(extra="count = 0"),
            {"terraform.tfstate": state(("shop", {"index_key": 0}))},
            "gone from the files",
        ),
        (
            namespace() + 'import {\n  to = kubernetes_namespace.a\n  id = "other"\n}',
            {},
            "another object",
        ),
        (
            f'module "m" {{ source = "{DOWNLOADED["Source"]}" }}',
            {
                ".terraform/modules/modules.json": json.dumps({"Modules": [DOWNLOADED]}),
                ".terraform/modules/m/m.tf": namespace(),
            },
            "local path",
        ),
    ],
)
def test_what_cannot_be_handed_over_is_left_and_listed(tmp_path, text, files, reason):
    assert migrated(tmp_path, {"main.tf": PROVIDER + text + "\n", **files}, status=1) == {}
    [left] = json.loads(run(tmp_path, "migrate", "--format", "json").stdout)["left"]
    assert reason in left["reason"]


def test_the_rest_goes_on_without_what_is_left(tmp_path):
    other = namespace("var.v", "depends_on = [kubernetes_namespace@.a]", "b") + 'variable "v" {}\n'
    files = {"main.tf": PROVIDER + namespace(), "b.tf": other.replace("@", "")}
    changed = migrated(tmp_path, files, status=1)
    assert changed["b.tf"] == other.replace("@", "_v1")
    assert "kubernetes_namespace.b" not in changed[BLOCKS]


def test_a_data_source_that_an_import_may_put_off_is_named(tmp_path):
    late = 'data "external" "d" { depends_on = [kubernetes_namespace.a] }\n'
    write(tmp_path, {"main.tf": PROVIDER + namespace() + late})
    assert "put off" not in run(tmp_path, "migrate").stderr
    write(tmp_path, {"use.tf": 'resource "terraform_data" "t" { input = data.external.d.id }'})
    assert "put off data.external.d" in run(tmp_path, "migrate").stderr


def test_a_rename_that_brings_a_finding_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(mentions, "_references", lambda _: ())
    text = namespace() + namespace(
        "kubernetes_namespace.a.id", label="b", type="kubernetes_role_v1"
    )
    assert migrated(tmp_path, {"main.tf": PROVIDER + text}, status=1) == {}
    assert "finds undeclared-reference" in run(tmp_path, "migrate").stderr


def test_a_stateful_set_with_claims_is_handed_over(tmp_path):
    claims = 'spec {\n volume_claim_template {\n metadata { name = "d" }\n}\n}'
    text = PROVIDER + namespace(extra=claims, type="kubernetes_stateful_set")
    assert 'id = "default/shop"' in migrated(tmp_path, {"main.tf": text})[BLOCKS]


def test_first_apply_does_not_set_a_real_state_aside(tmp_path):
    files = {"main.tf": PROVIDER + namespace(), "terraform.tfstate": state("shop")}
    assert migrated(tmp_path, files, "--first-apply", status=1) == {}


RELEASE = """provider "helm" {
  kubernetes {
    config_path = "~/.kube/config"
  }
}
resource "helm_release" "r" {
  name  = "r"
  chart = "oci://example.com/r"
  set {
    name  = "namespace"
    value = kubernetes_namespace.a.id
  }
}
"""
LOCK = 'provider "registry.terraform.io/hashicorp/helm" {\n  version = "2.17.0"\n}\n'


@pytest.mark.parametrize(
    ("version", "files", "is_converted"),
    [("~> 3.0", {}, True), ("~> 3.0", {".terraform.lock.hcl": LOCK}, True), ("~> 2.0", {}, False)],
)
def test_helm_is_converted_where_the_files_ask_for_3(tmp_path, version, files, is_converted):
    text = PROVIDER + requiring("helm", version) + namespace() + RELEASE
    changed = migrated(tmp_path, {"main.tf": text, **files})
    assert changed.keys() == {"main.tf", BLOCKS}
    assert "value = kubernetes_namespace_v1.a.id" in changed["main.tf"]
    assert [one in changed["main.tf"] for one in ("set = [", "kubernetes = {")] == [
        is_converted
    ] * 2


def test_the_patch_shows_no_secret(tmp_path):
    secret = """resource "kubernetes_secret" "s" {
      data = { password = "hunter2-hunter2" }
      metadata { name = "s" }
    }"""
    result = run(write(tmp_path, {"main.tf": PROVIDER + secret}), "migrate")
    assert "kubernetes_secret_v1" in result.stdout and "hunter2" not in result.output


def test_the_blocks_go_again_if_a_file_cannot_be_edited(tmp_path):
    write(tmp_path, {"main.tf": "changed meanwhile"})
    with pytest.raises(InputError):
        atomic.rewrite_files({tmp_path / "main.tf": (b"old", b"new")}, {tmp_path / BLOCKS: b"x"})
    assert contents(tmp_path) == {"main.tf": "changed meanwhile"}
