"""The text report, as a busy reviewer reads it."""

import json

import pytest

from tests.builders import namespace
from tests.repositories import CRD, CRD_YAML, WIDGET, Repository, under
from tests.support import PROVIDER, report, run, write

FROM_FILES = """
resource "kubernetes_manifest" "team" {
  for_each = fileset(path.module, "*.yaml")
  manifest = yamldecode(file("${path.module}/${each.key}"))
}
"""
MISSPELT = """
resource "kubernetes_manifest" "settings" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = var.name, namespace = "default" }
    dta        = {}
  }
}
variable "name" {}
"""
SHOP = 'resource "kubernetes_namespace_v1" "shop" {\n  metadata { name = "shop" }\n}\n'
UNRELATED = 'variable "unrelated" {\n  default = 1\n}\n'


def call(name, source="./app"):
    return f'module "{name}" {{\n  source = "{source}"\n  name = "{name}"\n}}\n'


def checked(folder, files, *options):
    return run(write(folder, files), "check", *options).stdout


@pytest.mark.parametrize(("fault", "entries"), [("status: {}", 1), ("sepc: {}", 3)])
def test_an_entry_for_each_line_to_change(tmp_path, fault, entries):
    document = "apiVersion: v1\nkind: Namespace\nmetadata: {{name: {}}}\n{}\n"
    files = {f"{name}.yaml": document.format(name, fault) for name in "abc"}
    output = checked(tmp_path, files | {"main.tf": PROVIDER + FROM_FILES})
    assert output.count(" at plan\n") == entries
    assert all(f'team["{name}.yaml"]' in output for name in "abc")
    assert len(report(tmp_path)["findings"]) == 3


def test_a_line_that_roots_share_is_told_once(tmp_path):
    files = {f"{name}/main.tf": PROVIDER + call(name, "../app") for name in ("one", "two")}
    output = checked(tmp_path, files | {"app/main.tf": MISSPELT})
    assert (output.count(" at plan\n"), "Also in: two\n" in output) == (1, True)
    assert "== two ==" not in output
    assert checked(tmp_path, {}, "-v").count(" at plan\n") == 2


@pytest.mark.parametrize("name", ["shop.tf", "app/shop.tf"])
@pytest.mark.parametrize("file_stays", [True, False])
def test_a_deleted_block_is_shown_where_it_stood(tmp_path, name, file_stays):
    files = {"main.tf": PROVIDER + call("app"), "app/main.tf": 'variable "name" {}\n'}
    Repository(tmp_path).commit(files | {name: UNRELATED + SHOP})
    (tmp_path / name).unlink()
    # What has moved up to that line must neither be quoted nor lend its ignore comment.
    after = 'locals {}\n# tfk8s-doctor:ignore destroys-data\nvariable "next" {\n  default = 1\n}\n'
    output = checked(tmp_path, {name: after} if file_stays else {}, "--since=HEAD")
    assert f'--> {name}:4:1\n  4 | resource "kubernetes_namespace_v1" "shop" {{\n' in output


def test_a_block_that_only_a_state_knows_quotes_no_line(tmp_path):
    instance = {"attributes": {"id": "shop", "metadata": [{"name": "shop"}]}}
    resource = {"mode": "managed", "type": "kubernetes_namespace_v1", "name": "shop"}
    resource |= {"provider": 'provider["registry.terraform.io/hashicorp/kubernetes"]'}
    state = {"version": 4, "resources": [resource | {"instances": [instance]}]}
    files = {"main.tf": UNRELATED + PROVIDER, "terraform.tfstate": json.dumps(state)}
    output = checked(tmp_path, files)
    assert "kubernetes_namespace_v1.shop is gone" in output
    assert "unrelated" not in output


def test_a_clean_run_is_two_lines_that_name_what_was_left(tmp_path):
    root = PROVIDER + namespace() + 'module "far" {\n  source = "acme/far/kubernetes"\n}\n'
    first, second = checked(tmp_path, {"main.tf": root}).splitlines()
    assert first.startswith("No findings. Checked 1 object, and left 1 module")
    assert first.endswith("-v says why for module.far.")
    assert second.startswith("Assumed an empty state")
    assert "Not checked\n  - module.far: " in checked(tmp_path, {}, "-v")


@pytest.mark.parametrize(("group", "is_own"), [("shop.example.com", True), ("keda.sh", False)])
def test_only_the_owner_of_a_crd_is_told_to_give_it_a_schema(tmp_path, group, is_own):
    crd = CRD_YAML.partition("        properties:")[0]
    crd += "        x-kubernetes-preserve-unknown-fields: true\n"
    widget = WIDGET.replace('"default"', "kubernetes_namespace_v1.shop.metadata[0].name")
    files = {"main.tf": PROVIDER + CRD + SHOP + widget, "crd.yaml": crd}
    write(tmp_path, {name: text.replace("shop.example.com", group) for name, text in files.items()})
    findings = report(tmp_path, "--assume-applied=kubernetes_manifest.crd")["findings"]
    [advice] = [one["advice"] for one in findings if one["rule"] == "namespace-needed-at-plan"]
    assert ("give the CRD a schema" in advice, "earlier root" in advice) == (is_own, not is_own)


@pytest.mark.parametrize("source", ["./app", "acme/app/kubernetes"])
def test_a_downloaded_module_is_not_the_users_to_edit(tmp_path, source):
    folder = "app" if source == "./app" else ".terraform/modules/app"
    listed = {"Modules": [{"Key": "app", "Source": source, "Dir": folder}]}
    files = {"main.tf": PROVIDER + call("app", source), f"{folder}/main.tf": MISSPELT}
    write(tmp_path, files | {".terraform/modules/modules.json": json.dumps(listed)})
    [finding] = report(tmp_path)["findings"]
    assert ("downloaded with module.app" in finding["advice"]) == (source != "./app")


@pytest.mark.parametrize(
    ("name", "red"), [("dot", "#c62828"), ("mermaid", "#c62828"), ("tree", "blocked")]
)
def test_red_in_the_graph_is_a_fault_and_not_an_order_between_roots(tmp_path, name, red):
    provider = PROVIDER.replace("}", '  config_context = "prod"\n}')
    files = under("platform", {"main.tf": provider + CRD, "crd.yaml": CRD_YAML})
    write(tmp_path, files | {"apps/main.tf": provider + WIDGET})
    ordered = run(tmp_path, "graph", f"--format={name}").stdout
    assert "Apply 2, in apps" in ordered
    assert red not in ordered
    (tmp_path / "apps/main.tf").unlink()
    write(tmp_path, {"platform/widget.tf": WIDGET})
    assert red in run(tmp_path, "graph", f"--format={name}").stdout
