"""What `--since` makes of a change to a configuration."""

import json

import pytest

from tests.repositories import BACKEND, CRD, CRD_YAML, PAIR, SAME_PLAN, WIDGET, Repository, under
from tests.support import PROVIDER, found, report

HELM = 'provider "helm" {\n  kubernetes = { config_path = "~/.kube/config" }\n}\n'
CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: operator\nversion: 1.0.0\n",
    "chart/values.yaml": "installCRDs: false\n",
    "chart/templates/crd.yaml": "{{- if .Values.installCRDs }}\n" + CRD_YAML + "{{- end }}\n",
}
NAMESPACE = 'resource "kubernetes_namespace_v1" "NAME" {\n  metadata { name = "shop" }\n}\n'
CERT_MANAGER = """
resource "helm_release" "cert_manager" {
  name       = "cert-manager"
  repository = "https://charts.jetstack.io"
  chart      = "cert-manager"
  version    = "v1.16.0"
  set        = [{ name = "crds.enabled", value = "SWITCH" }]
}
"""
ISSUER = """
resource "kubernetes_manifest" "issuer" {
  manifest = {
    apiVersion = "cert-manager.io/v1"
    kind       = "ClusterIssuer"
    metadata   = { name = "own" }
    spec       = { selfSigned = {} }
  }
}
"""
ISSUER_ERROR = ("error", "crd-created-in-same-plan", "kubernetes_manifest.issuer")
FROM_TRIGGERED = """
resource "terraform_data" "seed" {
  triggers_replace = [TRIGGER]
}

resource "kubernetes_manifest" "settings" {
  manifest = yamldecode(<<-EOT
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings, namespace: default}
    data: {id: "${terraform_data.seed.id}"}
  EOT
  )
}
"""
UNKNOWN_AGAIN = ("error", "manifest-unknown-at-plan", "kubernetes_manifest.settings")


@pytest.fixture
def repository(tmp_path):
    repository = Repository(tmp_path / "repository")
    repository.commit({"main.tf": PROVIDER + HELM + BACKEND})
    return repository


def since(repository, *arguments, ref="HEAD"):
    return found(report(repository.path, "--since", ref, *arguments))


def release(*settings):
    lines = ['name = "operator"', 'chart = "${path.module}/chart"', *settings]
    return 'resource "helm_release" "operator" {\n' + "\n".join(lines) + "\n}\n"


@pytest.mark.parametrize("backend", [BACKEND, ""], ids=["remote", "local"])
def test_a_pair_is_an_error_only_in_the_change_that_adds_it(repository, backend):
    repository.commit({"main.tf": PROVIDER + backend})
    repository.write(PAIR)
    assert since(repository) == [SAME_PLAN]
    repository.commit()
    assert since(repository) == []
    assert since(repository, ref="HEAD~1") == [SAME_PLAN]


def test_an_operator_from_the_catalog_with_its_resource(repository):
    repository.write({"tls.tf": CERT_MANAGER.replace("SWITCH", "true") + ISSUER})
    assert since(repository) == [ISSUER_ERROR]
    repository.commit()
    repository.write(
        {"tls.tf": CERT_MANAGER.replace("SWITCH", "true").replace("16", "17") + ISSUER}
    )
    assert since(repository) == []


def test_a_resource_may_follow_its_crd(repository):
    repository.commit({"crd.yaml": CRD_YAML, "crd.tf": CRD})
    repository.write({"widget.tf": WIDGET})
    assert since(repository) == []


def test_a_state_that_we_can_see_wins(repository):
    repository.commit({"main.tf": PROVIDER, **PAIR})
    repository.write({"terraform.tfstate": json.dumps({"version": 4, "resources": []})})
    assert since(repository) == [SAME_PLAN]


def test_what_always_fails_is_still_reported(repository):
    repository.commit({**PAIR, "widget.tf": WIDGET.replace("size", "sise")})
    assert [rule for _, rule, _ in since(repository)] == ["schema-mismatch"]


def test_a_new_version_of_a_crd(repository):
    repository.commit(PAIR)
    second = CRD_YAML.partition("  versions:\n")[2].replace("v1", "v2")
    repository.write({"crd.yaml": CRD_YAML + second.replace("storage: true", "storage: false")})
    assert since(repository) == []
    repository.write({"widget.tf": WIDGET.replace("/v1", "/v2")})
    assert since(repository) == [SAME_PLAN, ("warning", "destroys-data", SAME_PLAN[2])]


@pytest.mark.parametrize("installer", ["manifest", "chart"])
def test_a_new_field_of_a_crd(repository, installer):
    name = "crd.yaml" if installer == "manifest" else "chart/templates/crd.yaml"
    chart = {"chart/Chart.yaml": CHART["chart/Chart.yaml"], "crd.tf": release()}
    repository.commit({**PAIR, **(chart if installer == "chart" else {}), name: CRD_YAML})
    repository.write({name: CRD_YAML + "              colour: {type: string}\n"})
    assert since(repository) == []
    repository.write({"widget.tf": WIDGET.replace("size = 3", 'colour = "red"')})
    assert since(repository) == [SAME_PLAN]


@pytest.mark.parametrize(
    "switch",
    [
        {"operator.tf": release('set = [{ name = "installCRDs", value = "true" }]')},
        {"chart/values.yaml": "installCRDs: true\n"},
    ],
    ids=["set", "default"],
)
def test_a_local_chart_switch_turned_on(repository, switch):
    repository.commit({**CHART, "operator.tf": release()})
    repository.write({**switch, "widget.tf": WIDGET})
    assert since(repository) == [SAME_PLAN]
    repository.commit()
    assert since(repository) == []


def test_a_remote_chart_switch_turned_on(repository):
    repository.commit({"tls.tf": CERT_MANAGER.replace("SWITCH", "false")})
    repository.write({"tls.tf": CERT_MANAGER.replace("SWITCH", "true") + ISSUER})
    assert since(repository) == [ISSUER_ERROR]


def test_a_rename_needs_a_moved_block(repository):
    repository.commit({"ns.tf": NAMESPACE.replace("NAME", "old")})
    repository.write({"ns.tf": NAMESPACE.replace("NAME", "new")})
    assert since(repository) == [("error", "rename-destroys-object", "kubernetes_namespace_v1.new")]
    moved = "moved {\n from = kubernetes_namespace_v1.old\n to = kubernetes_namespace_v1.new\n}\n"
    repository.write({"moved.tf": moved})
    assert since(repository) == []


def test_a_pair_moved_into_a_module_with_moved_blocks(repository):
    repository.commit(PAIR)
    for name in PAIR:
        (repository.path / name).unlink()
    moves = "".join(
        f"moved {{\n from = {address}\n to = module.shop.{address}\n}}\n"
        for address in ("kubernetes_manifest.crd", "kubernetes_manifest.widget")
    )
    repository.write({**under("shop", PAIR), "shop.tf": 'module "shop" { source = "./shop" }\n'})
    assert {rule for _, rule, _ in since(repository)} == {"rename-destroys-object"}
    repository.write({"moved.tf": moves})
    assert since(repository) == []


def switched(text):
    return text.replace("{\n", "{\n  count = var.shop ? 1 : 0\n", 1)


SWITCHED = {
    "crd.yaml": CRD_YAML,
    "shop.tf": 'variable "shop" { default = false }\n' + switched(CRD) + switched(WIDGET),
}
SWITCHED_ERROR = (*SAME_PLAN[:2], "kubernetes_manifest.widget[0]")


def test_a_variable_file_added_by_the_change(repository):
    repository.commit(SWITCHED)
    repository.commit({"shop.auto.tfvars": "shop = true\n"})
    assert since(repository, ref="HEAD~1") == [SWITCHED_ERROR]


def test_a_variable_file_that_git_does_not_hold_was_there_before(repository):
    repository.commit(SWITCHED)
    repository.write({"terraform.tfvars": "shop = true\n"})
    assert since(repository) == []


def test_a_named_variable_file_is_read_as_it_was(repository):
    repository.commit({**SWITCHED, "env/prod.tfvars": "shop = false\n"})
    repository.write({"env/prod.tfvars": "shop = true\n"})
    assert since(repository, "--var-file", "env/prod.tfvars") == [SWITCHED_ERROR]


def test_a_changed_trigger_makes_a_value_unknown_again(repository):
    text = FROM_TRIGGERED.replace("TRIGGER", 'file("seed.txt")')
    repository.commit({"seed.tf": text, "seed.txt": "1"})
    assert since(repository) == []
    repository.write({"seed.txt": "2"})
    assert since(repository) == [UNKNOWN_AGAIN]


@pytest.mark.parametrize(
    "trigger",
    ["abspath(path.module)", "path.cwd", 'filesha1("logo.png")', 'fileset(".", "*.png")'],
)
def test_the_copy_is_not_itself_a_change(repository, trigger):
    repository.commit({"seed.tf": FROM_TRIGGERED.replace("TRIGGER", trigger), "logo.png": b"\x89"})
    assert since(repository) == []


def test_an_absolute_path_is_read_as_it_was(repository):
    text = FROM_TRIGGERED.replace("TRIGGER", 'file(abspath("seed.txt"))')
    repository.commit({"seed.tf": text, "seed.txt": "1"})
    repository.write({"seed.txt": "2"})
    assert since(repository) == [UNKNOWN_AGAIN]


def test_line_endings_of_a_checkout_are_no_change(repository):
    text = FROM_TRIGGERED.replace("TRIGGER", 'file("seed.txt")')
    repository.commit({"seed.tf": text, "seed.txt": b"1\n"})
    repository.write({"seed.txt": b"1\r\n"})
    assert since(repository) == []


def test_a_file_behind_a_filter_is_taken_as_unchanged(repository):
    repository.commit({**PAIR, "crd.yaml": b"\0GITCRYPT\0cipher"})
    repository.write({"crd.yaml": CRD_YAML})
    repository.write({"second.tf": WIDGET.replace("widget", "second").replace("blue", "red")})
    assert since(repository) == []


def test_an_ignored_chart_was_there_before(repository):
    files = {**CHART, "chart/values.yaml": "installCRDs: true\n", "operator.tf": release()}
    repository.commit({**files, ".gitignore": "chart/\n"})
    repository.write({"widget.tf": WIDGET})
    assert since(repository) == []


def test_downloaded_modules_were_there_before(repository):
    repository.commit({"shop.tf": 'module "shop" { source = "example/shop/kubernetes" }\n'})
    listing = json.dumps({"Modules": [{"Key": "shop", "Dir": ".terraform/modules/shop"}]})
    trigger = FROM_TRIGGERED.replace("TRIGGER", "path.module")
    module = under("shop", {**PAIR, "seed.tf": trigger})
    repository.write(under(".terraform/modules", {"modules.json": listing, **module}))
    assert len(found(report(repository.path, "--first-apply"))) == 2
    assert since(repository) == []


def test_a_revision_that_does_not_parse_brings_no_findings(repository):
    repository.commit({**PAIR, "broken.tf": "resource {{{"})
    (repository.path / "broken.tf").unlink()
    document = report(repository.path, "--since", "HEAD")
    assert found(document) == []
    assert "cannot be read" in document["roots"][0]["state"]


def test_a_revision_that_cannot_be_planned_does_not_fail_its_advice(repository):
    text = WIDGET.replace("{\n", "{\n  count = 100000000\n", 1)
    repository.commit({"widget.tf": text})
    repository.write({"widget.tf": WIDGET})
    assert since(repository) == []


def test_a_file_that_was_missing_all_along_may_be_kept_out_of_git(tmp_path):
    repository = Repository(tmp_path / "repository")
    repository.commit({"main.tf": BACKEND + PROVIDER + CRD})
    missing = ("invalid-configuration", "kubernetes_manifest.crd")
    assert found(report(repository.path, "--since", "HEAD")) == [("warning", *missing)]
    repository.commit({"crd.yaml": CRD_YAML})
    (repository.path / "crd.yaml").unlink()
    assert found(report(repository.path, "--since", "HEAD")) == [("error", *missing)]


def test_a_removed_api_version_that_was_in_use_already_is_a_warning(repository):
    old = WIDGET.replace("shop.example.com/v1", "batch/v1beta1").replace("Widget", "CronJob")
    repository.write({"old.tf": old})
    assert [item[:2] for item in found(report(repository.path, "--since", "HEAD"))] == [
        ("error", "kind-not-served")
    ]
    repository.commit()
    assert found(report(repository.path, "--since", "HEAD"))[0][0] == "warning"
