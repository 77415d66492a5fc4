import json

import pytest

from tests.remedy.split.splitting import CRD, PROVIDER, TWO_LAYERS, split, widget

STATE = "data.terraform_remote_state.crds.outputs"
EARLY = """
variable "on" { default = true }
resource "random_password" "one" { length = 8 }
resource "random_password" "each" {
  for_each = toset(["a"])
  length   = 8
}
resource "random_id" "some" {
  count       = var.on ? 1 : 0
  byte_length = 2
}
resource "aws_lb" "web" {}
"""
WAITS = "  depends_on = [kubernetes_manifest.widget]\n"


def late(tmp_path, expression, more=""):
    user = f'resource "aws_thing" "late" {{\n  value = {expression}\n{WAITS}}}\n'
    return split(tmp_path, TWO_LAYERS + EARLY + user + more)


@pytest.mark.parametrize(
    ("written", "exported", "rewritten"),
    [
        ("aws_lb.web.ports[0].id", "aws_lb.web.ports[0].id", "{}.aws_lb_web_ports_id"),
        ("aws_lb.web.zone", "aws_lb.web.zone", "try({}.aws_lb_web_zone, null)"),
        (
            "try(aws_lb.web.ports[0].id, 1)",
            "aws_lb.web.ports",
            "try(try({}.aws_lb_web_ports, null)[0].id, 1)",
        ),
        (
            "var.on ? random_id.some[0].hex : null",
            "[for instance in random_id.some : { hex = instance.hex }]",
            "var.on ? {}.random_id_some_hex[0].hex : null",
        ),
        (
            "random_id.some.*.hex",
            "[for instance in random_id.some : { hex = instance.hex }]",
            "{}.random_id_some_hex.*.hex",
        ),
        ('{ "${aws_lb.web.id}" = 1 }', "aws_lb.web.id", '{ "${{}.aws_lb_web_id}" = 1 }'),
        ("{ (aws_lb.web.id) = 1 }", "aws_lb.web.id", "{ ({}.aws_lb_web_id) = 1 }"),
        (
            "random_password.one.result",
            "random_password.one.result",
            "sensitive({}.random_password_one_result)",
        ),
        (
            'random_password.each[lower("A")].result',
            "{ for key, instance in random_password.each : key => { result = instance.result } }",
            'sensitive({}.random_password_each_result[lower("A")].result)',
        ),
        ("aws_lb.web", "aws_lb.web", "sensitive({}.aws_lb_web)"),
        ("aws_lb.web.token", "aws_lb.web.token", "sensitive(try({}.aws_lb_web_token, null))"),
    ],
)
def test_a_reference_crosses_at_the_finest_safe_point(tmp_path, written, exported, rewritten):
    done = late(tmp_path, written)
    assert f"= {exported}\n" in done.text(1, "layer_outputs.tf")
    assert f"  value      = {rewritten.replace('{}', STATE)}\n" in done.text(2)


def test_an_output_is_sensitive_unless_we_know_better(tmp_path):
    done = late(tmp_path, "[aws_lb.web.id, random_password.one.result, random_password.one.length]")
    assert [read["sensitive"] for read in done.report["layers"][1]["reads"]] == [True, True, False]


def test_a_whole_resource_keeps_the_marks_of_its_attributes(tmp_path):
    assert "result = sensitive(instance.result)" in late(tmp_path, "random_password.each").text(2)


def test_a_guess_gives_way_where_terraform_would_refuse_it(tmp_path):
    done = late(tmp_path, "aws_lb.web.token", 'output "o" { value = aws_thing.late.value }\n')
    assert "sensitive(" not in done.text(2)
    assert "aws_lb.web.token may hold a secret" in done.notes


def test_a_loop_variable_is_no_reference(tmp_path):
    written = "[for aws_lb in [{ web = 1 }] : aws_lb.web]"
    assert written in late(tmp_path, written).text(2)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_and_layout_survive(tmp_path, newline):
    main = """\
# Licence.

locals {
  # For the CRD.
  a_long_name = 1 # one
  b           = 2 /* two */
}

/* Comes
   first. */
resource "aws_vpc" "early" { size = local.a_long_name } # beside

# Comes last.
resource "aws_thing" "late" {
      size = local.b   # oddly set

  depends_on = [
    # Earlier.
    aws_vpc.early,
    kubernetes_manifest.widget, # the same layer
  ]
}

resource "aws_thing" "later" {
  depends_on = [aws_thing.late, aws_vpc.early]
}
"""
    done = split(tmp_path, {"main.tf": main.replace("\n", newline), "k8s.tf": TWO_LAYERS})
    first = """\
# Licence.

locals {
  # For the CRD.
  a_long_name = 1 # one
}

/* Comes
   first. */
resource "aws_vpc" "early" { size = local.a_long_name } # beside
"""
    second = """\
# Licence.

locals {
  b = 2 /* two */
}

# Comes last.
resource "aws_thing" "late" {
      size = local.b   # oddly set

  depends_on = [
    kubernetes_manifest.widget, # the same layer
  ]
}

resource "aws_thing" "later" {
  depends_on = [aws_thing.late]
}
"""
    written = [(done.layer(n) / "main.tf").read_bytes().decode() for n in (1, 2)]
    assert written == [text.replace("\n", newline) for text in (first, second)]


def test_a_value_crosses_inside_nested_and_repeated_modules(tmp_path):
    pet = 'variable "size" {}\nresource "random_pet" "name" { length = var.size }\n'
    crd = CRD.replace("  )\n", "  )\n  depends_on = [random_pet.name]\n")
    files = {
        "main.tf": PROVIDER + 'module "a" {\n  source = "./a"\n  for_each = toset(["x"])\n}\n',
        "a/main.tf": 'module "b" {\n  source = "./b"\n  count = 1\n  size = 2\n}\n',
        "a/b/main.tf": pet + crd + widget("random_pet.name.id"),
    }
    done = split(tmp_path, files)
    assert "module.a.module.b.random_pet.name" in done.holds[0]
    assert "[for instance in module.b : instance.random_pet_name_id]" in done.text(
        1, "a/layer_outputs.tf"
    )
    assert f"b_random_pet_name_id = {STATE}.a_b_random_pet_name_id[each.key]" in done.text(2)
    assert "random_pet_name_id = var.b_random_pet_name_id[count.index]" in done.text(2, "a/main.tf")
    assert "size" not in done.text(2, "a/main.tf")


def test_two_calls_that_differ_get_a_copy_each_with_one_path_module(tmp_path):
    module = """
variable "a" {}
variable "b" {}
resource "aws_file" "a" { at = "${path.module}/${var.a}" }
resource "aws_file" "b" { at = [path.module, var.b] }
"""
    calls = """
module "one" {
  source = "./m"
  a      = "early"
  b      = kubernetes_manifest.widget.object.kind
}
module "two" {
  source = "./m"
  a      = kubernetes_manifest.widget.object.kind
  b      = "early"
}
"""
    crd = CRD.replace("  )\n", "  )\n  depends_on = [aws_tag.t]\n")
    tag = 'resource "aws_tag" "t" { of = [module.one.a, module.two.b] }\n'
    module += 'output "a" { value = aws_file.a.id }\noutput "b" { value = aws_file.b.id }\n'
    done = split(
        tmp_path, {"main.tf": PROVIDER + crd + widget() + calls + tag, "m/main.tf": module}
    )
    assert 'source = "./m_2"' in done.text(1)
    assert 'at = ["m", var.b]' in done.text(1, "m_2/main.tf")
    assert 'at = "m/${var.a}"' in done.text(2, "m_2/main.tf")


def test_a_short_lived_token_is_read_again(tmp_path):
    files = {
        "eks/main.tf": """
resource "aws_eks_cluster" "this" { name = "a" }
data "aws_eks_cluster_auth" "this" { name = aws_eks_cluster.this.id }
output "token" { value = data.aws_eks_cluster_auth.this.token }
output "host" { value = aws_eks_cluster.this.endpoint }
""",
        "main.tf": CRD
        + """
module "eks" { source = "./eks" }
provider "kubernetes" {
  host  = module.eks.host
  token = module.eks.token
}
""",
    }
    done = split(tmp_path, files)
    assert "token" not in done.text(1, "layer_outputs.tf")
    assert 'data "aws_eks_cluster_auth"' in done.text(2, "eks/main.tf")


def test_blocks_follow_what_they_are_about(tmp_path):
    blocks = """
variable "id" { default = "x" }
import {
  to = kubernetes_manifest.widget
  id = var.id
}
moved {
  from = kubernetes_manifest.oldest
  to   = kubernetes_manifest.old
}
moved {
  from = kubernetes_manifest.old
  to   = kubernetes_manifest.crd
}
removed {
  from = aws_vpc.gone
}
provider "aws" {}
check "both" {
  assert {
    condition     = kubernetes_manifest.crd.object != kubernetes_manifest.widget.object
    error_message = "Equal."
  }
}
"""
    done = split(tmp_path, TWO_LAYERS + blocks)
    words = (
        "import {",
        'variable "id"',
        "\nmoved {",
        "removed {",
        'provider "aws"',
        'check "both"',
    )
    assert [done.text(1).count(word) for word in words] == [0, 0, 2, 0, 0, 0]
    assert [done.text(2).count(word) for word in words] == [1, 1, 0, 1, 1, 1]


def test_requirements_and_locks_are_those_of_the_layer(tmp_path):
    versions = """terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
    aws        = { source = "hashicorp/aws" }
  }
}
resource "aws_vpc" "main" {}
"""
    lock = "".join(
        f'provider "registry.terraform.io/hashicorp/{name}" {{\n  version = "3.1.0"\n}}\n'
        for name in ("aws", "kubernetes")
    )
    done = split(tmp_path, {"main.tf": TWO_LAYERS + versions, ".terraform.lock.hcl": lock})
    assert done.text(1, ".terraform.lock.hcl") == lock
    assert "aws" not in done.text(2) + done.text(2, ".terraform.lock.hcl")
    assert "hashicorp/kubernetes" in done.text(2)


def test_override_files_are_divided_too(tmp_path):
    override = widget("kubernetes_manifest.crd.manifest.kind")
    done = split(tmp_path, {"main.tf": TWO_LAYERS, "override.tf": override})
    assert not (done.layer(1) / "override.tf").exists()
    assert STATE in done.text(2, "override.tf")


def test_a_json_file_is_copied_if_it_need_not_change(tmp_path):
    text = json.dumps({"resource": {"aws_vpc": {"main": {}}}})
    done = split(tmp_path, {"main.tf": TWO_LAYERS, "vpc.tf.json": text})
    assert done.text(1, "vpc.tf.json") == text
    assert not (done.layer(2) / "vpc.tf.json").exists()


def test_a_json_file_that_would_change_is_refused(tmp_path):
    both = {"aws_vpc": {"early": {}, "late": {"depends_on": ["kubernetes_manifest.widget"]}}}
    done = split(tmp_path, {"main.tf": TWO_LAYERS, "vpc.tf.json": json.dumps({"resource": both})})
    assert "JSON syntax" in done.obstacle
    assert len(done.holds) == 2


def test_a_downloaded_module_that_straddles_is_copied(tmp_path):
    manifest = {"Modules": [{"Key": "m", "Dir": ".terraform/modules/m"}]}
    files = {
        "main.tf": PROVIDER + 'module "m" {\n  source  = "acme/shop/k8s"\n  version = "1.0"\n}\n',
        ".terraform/modules/modules.json": json.dumps(manifest),
        ".terraform/modules/m/main.tf": CRD + widget('file("${path.module}/owner.txt")'),
        ".terraform/modules/m/owner.txt": "me",
    }
    done = split(tmp_path, files)
    assert 'module "m" {\n  source = "./modules/m"\n}' in done.text(2)
    assert done.text(2, "modules/m/owner.txt") == "me"
    assert "no longer follow its releases" in done.notes
