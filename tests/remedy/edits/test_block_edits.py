"""Edits to the resources' own blocks."""

import pytest

from tests.remedy.edits.editing_roots import FROM_FILE, MAP, TWO_MAPS, changes, decoded
from tests.support import report

ONE = MAP.replace("NAME", "one")
SECRET = """{
    apiVersion = "v1"
    kind       = "Secret"
    stringData = { a = "b" }
    metadata   = { name = "s", namespace = "default" }
  }"""
NAMESPACE = 'resource "kubernetes_namespace_v1" "shop" {\n  metadata {\n    name = "shop"\n  }\n}\n'
IN_SHOP = """resource "kubernetes_config_map_v1" "m" {
  metadata {
    name      = "m"
    namespace = "shop"
  }
}
"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('file("web.yaml")', 'yamldecode(file("web.yaml"))'),
        ('"web.yaml"', 'yamldecode(file("web.yaml"))'),
        ('yamldecode("web.yaml")', 'yamldecode(file("web.yaml"))'),
        ('jsonencode(yamldecode(file("web.yaml")))', 'yamldecode(file("web.yaml"))'),
        (f"<<EOT\n{ONE}EOT", f"yamldecode(<<EOT\n{ONE}EOT\n  )"),
    ],
)
def test_text_is_decoded(tmp_path, before, after):
    files = {"main.tf": decoded(before), "web.yaml": ONE}
    assert changes(tmp_path, files) == {"main.tf": decoded(after)}


def test_an_edit_that_brings_another_error_is_not_made(tmp_path):
    files = {"main.tf": decoded('file("web.yaml")'), "web.yaml": ONE + "dta: {}\n"}
    assert changes(tmp_path, files) == {}


def test_what_an_edit_uncovers_is_fixed_too(tmp_path):
    files = {"main.tf": decoded('file("web.yaml")'), "web.yaml": ONE + "status: {}\n---\n"}
    after = changes(tmp_path, files)
    assert after == {"main.tf": decoded('yamldecode(file("web.yaml"))'), "web.yaml": ONE}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('["type"] # why', '["type", "stringData"] # why'),
        ('[\n    "type", # why\n  ]', '[\n    "stringData",\n    "type", # why\n  ]'),
        ("local.fields", "local.fields"),
    ],
)
def test_computed_fields_keeps_what_it_has(tmp_path, before, after):
    root = 'locals {\n  fields = ["type"]\n}\n' + decoded(SECRET + "\n  computed_fields = LIST")
    changes(tmp_path, {"main.tf": root.replace("LIST", before)})
    assert (tmp_path / "main.tf").read_text() == root.replace("LIST", after)


@pytest.mark.parametrize(
    ("name", "after"), [("each.value", 'toset(["a", "b"])'), ("each.key", '["a", "b"]')]
)
def test_a_list_of_names_becomes_a_set(tmp_path, name, after):
    root = NAMESPACE.replace('= "shop"', f"= {name}").replace("{\n", "{\n  for_each = LIST\n", 1)
    changes(tmp_path, {"main.tf": root.replace("LIST", '["a", "b"]')})
    assert (tmp_path / "main.tf").read_text() == root.replace("LIST", after)


def test_an_object_is_made_to_wait_for_its_namespace(tmp_path):
    after = changes(tmp_path, {"main.tf": NAMESPACE, "map.tf": IN_SHOP})
    assert after == {"map.tf": IN_SHOP[:-2] + "  depends_on = [kubernetes_namespace_v1.shop]\n}\n"}


@pytest.mark.parametrize(("rest", "waits"), [("", True), ('data "aws_region" "r" {}\n', False)])
def test_a_module_waits_only_if_that_defers_nothing(tmp_path, rest, waits):
    files = {"main.tf": NAMESPACE + 'module "m" {\n  source = "./m"\n}\n', "m/a.tf": IN_SHOP + rest}
    assert ("depends_on" in changes(tmp_path, files).get("main.tf", "")) is waits


def test_two_files_of_documents_share_one_requirement(tmp_path):
    files = {
        "main.tf": FROM_FILE + FROM_FILE.replace("web", "more"),
        "web.yaml": TWO_MAPS,
        "more.yaml": TWO_MAPS.replace("name: ", "name: more-"),
    }
    text = changes(tmp_path, files)["main.tf"]
    assert text.count("required_providers") == 1 and "moved" not in text
    assert report(tmp_path)["roots"][0]["checked"] == 4


@pytest.mark.parametrize(
    "other",
    [
        'output "o" {\n  value = kubernetes_manifest.web.object\n}\n',
        'terraform {\n  required_version = "~> 1.5.0"\n}\n',
    ],
)
def test_documents_stay_where_instances_would_not_work(tmp_path, other):
    assert changes(tmp_path, {"main.tf": FROM_FILE + other, "web.yaml": TWO_MAPS}) == {}


def test_kubectl_gets_an_instance_for_each_document(tmp_path):
    root = """\
terraform {
  required_providers {
    kubectl = { source = "alekc/kubectl" }
  }
}

provider "kubectl" {
  config_path = "~/.kube/config"
}

resource "kubectl_manifest" "web" {
  yaml_body = file("web.yaml")
}
"""
    text = changes(tmp_path, {"main.tf": root, "web.yaml": TWO_MAPS})["main.tf"]
    assert "for_each  = data.kubectl_file_documents.web.manifests" in text
    assert report(tmp_path)["roots"][0]["objects"] == 2
