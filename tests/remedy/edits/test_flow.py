"""A value is edited only if every reference to it ends in the faulty field."""

import pytest

from tests.remedy.edits.editing_roots import FROM_FILE, POD, changes, decoded, limited, pod
from tests.repositories import Repository
from tests.support import PROVIDER, report, write

LOCAL = 'locals {\n  size = { cpu = "0.5", copies = 2 }\n}\n'
YAML = POD + "  containers:\n    - name: c\n      image: i\n      resources:\n"
YAML += "        limits:\n          cpu: 0.5\n"
READ = 'yamldecode(file("${path.module}/web.yaml"))'
CPU = ".spec.containers[0].resources.limits.cpu"


def switched_off(expression):
    return f'resource "terraform_data" "off" {{\n  count = 0\n  input = {expression}\n}}\n'


def is_edited(folder, files):
    """`check` must say so beforehand."""
    findings = report(write(folder, {"providers.tf": PROVIDER} | files))["findings"]
    said = {one["fixable"] for one in findings if one["rule"] == "value-rewritten"}
    edited = "500m" in "".join(changes(folder, files).values())
    assert said == {edited}
    return edited


@pytest.mark.parametrize(
    "other",
    [
        "locals {\n  all = local.size.VALUE * 4\n}\n",
        'locals {\n  all = [for s in [local.size] : "${s.VALUE} cores"]\n}\n',
        'locals {\n  all = lookup(merge(local.size, {}), "VALUE", 1) * 4\n}\n',
        "locals {\n  all = sum(flatten([[local.size]])[*].VALUE)\n}\n",
        switched_off("local.size.VALUE"),
        'output "o" {\n  value = false ? local.size.VALUE : 1\n}\n',
        'check "c" {\n  assert {\n    condition = local.size.VALUE < 8\n  }\n}\n',
        'resource "terraform_data" "t" {\n  provisioner "local-exec" {\n'
        "    command = local.size.VALUE\n  }\n}\n",
        'module "far" {\n  source = "a/b/c"\n  type   = local.size.VALUE\n}\n',
    ],
)
@pytest.mark.parametrize("key", ["cpu", "copies"])
def test_only_a_use_of_that_very_value_prevents_it(tmp_path, other, key):
    root = LOCAL + limited("local.size.cpu") + other.replace("VALUE", key)
    assert is_edited(tmp_path, {"main.tf": root}) is (key != "cpu")


@pytest.mark.parametrize(
    ("rest", "edited"),
    [
        ("type = string", True),
        ("type = number", False),
        ("validation {\n    condition = can(tonumber(var.cpu))\n  }", False),
        ('validation {\n    condition = var.cpu != ""\n  }', True),
    ],
)
@pytest.mark.parametrize("place", ["default", "terraform.tfvars", "a.auto.tfvars.json", "call"])
def test_a_variable_must_take_the_new_value(tmp_path, rest, edited, place):
    default = '  default = "0.5"\n' * (place == "default")
    module = f'variable "cpu" {{\n{default}  {rest}\n}}\n' + limited("var.cpu")
    files = {"main.tf": module}
    if place == "call":
        files = {"main.tf": 'module "m" {\n  source = "./m"\n  cpu = "0.5"\n}\n', "m/a.tf": module}
    elif place != "default":
        files[place] = '{"cpu": "0.5"}\n' if "json" in place else 'cpu = "0.5"\n'
    assert is_edited(tmp_path, files) is edited


@pytest.mark.parametrize(("use", "edited"), [("", True), (switched_off("module.m[*].cpu"), False)])
def test_it_is_followed_through_an_output(tmp_path, use, edited):
    root = 'module "m" {\n  source = "./m"\n}\n' + limited("module.m.cpu") + use
    files = {"main.tf": root, "m/a.tf": 'output "cpu" {\n  value = "0.5"\n}\n'}
    assert is_edited(tmp_path, files) is edited


@pytest.mark.parametrize(
    ("use", "edited"),
    [
        (f"{READ}.metadata.name", True),
        ('file("other.yaml")', True),
        ('[for f in fileset(path.module, "o*.yaml") : file(f)]', True),
        ("kubernetes_manifest.web.manifest.kind", True),
        (READ + CPU, False),
        ('filesha1("web.yaml")', False),
        ('[for f in fileset(path.module, "*.yaml") : file(f)]', False),
        ('file("${terraform.workspace}.yaml")', False),
        ("kubernetes_manifest.web.manifest" + CPU, False),
    ],
)
def test_each_reader_of_a_file_counts(tmp_path, use, edited):
    files = {"main.tf": FROM_FILE + switched_off(use), "web.yaml": YAML, "other.yaml": "a: b\n"}
    assert is_edited(tmp_path, files) is edited


@pytest.mark.parametrize(
    ("items", "manifest", "edited"),
    [
        ('fileset(path.module, "*.yaml")', "yamldecode(file(each.value))", True),
        (f"{{ for d in [{READ}] : d.metadata.name => d if d != null }}", "each.value", True),
        ('{ for i, d in split("---", file("web.yaml")) : i => d }', "yamldecode(each.value)", True),
        ('toset(split("---", file("web.yaml")))', "yamldecode(each.value)", False),
    ],
)
def test_it_is_followed_through_for_each_unless_it_is_in_a_key(tmp_path, items, manifest, edited):
    files = {"main.tf": decoded(f"{manifest}\n  for_each = {items}"), "web.yaml": YAML}
    assert is_edited(tmp_path, files) is edited


def test_an_alias_is_a_reference(tmp_path):
    text = YAML.replace("limits:", "limits: &size") + "  nodeSelector: *size\n"
    assert not is_edited(tmp_path, {"main.tf": FROM_FILE, "web.yaml": text})


def test_a_key_that_is_asked_for_is_not_dropped(tmp_path):
    spec = pod('      hostNetwork = false\n      containers  = [{ name = "c", image = "i" }]')
    use = switched_off("kubernetes_manifest.web.manifest.spec.hostNetwork")
    assert "hostNetwork = false" in changes(tmp_path, {"main.tf": spec + use})["main.tf"]


def test_a_block_that_is_switched_off_in_another_root_counts(tmp_path):
    Repository(tmp_path)
    other = PROVIDER + switched_off('yamldecode(file("../a/web.yaml"))' + CPU)
    files = {"a/main.tf": PROVIDER + FROM_FILE, "a/web.yaml": YAML, "b/main.tf": other}
    assert changes(tmp_path, files, "a") == {}


def test_an_input_from_terragrunt_is_edited(tmp_path):
    unit = {"terragrunt.hcl": 'inputs = {\n  cpu = "0.5"\n}\n'}
    assert is_edited(tmp_path, {"main.tf": 'variable "cpu" {}\n' + limited("var.cpu")} | unit)
