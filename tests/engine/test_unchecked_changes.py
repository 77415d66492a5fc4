"""What a change left unchecked is named, and `--fail-on unchecked` fails on it."""

import pytest

from tests.charts import HELM, local_release
from tests.repositories import WIDGET, Repository, under
from tests.support import PROVIDER, report, run

RELEASE = local_release(path="app", rest='repository = "https://own.test"\nversion = "1.0.0"')
MODULE = 'module "m" {\n  source = "own.test/a/b/c"\n  version = "1.0.0"\n  size = 1\n}\n'
HIDDEN = """
variable "a" {}
variable "b" {}
resource "kubectl_manifest" "hidden" { yaml_body = var.a }
data "http" "bundle" { url = "https://own.test/v1.yaml" }
resource "kubectl_manifest" "bundle" {
  for_each  = { for text in split("---", data.http.bundle.response_body) : sha1(text) => text }
  yaml_body = each.value
}
resource "kubectl_manifest" "merged" {
  yaml_body = yamlencode(merge({ for k, v in var.b : k => v }, { spec = "old" }))
}
provider "kubectl" { config_path = "~/.kube/config" }
"""
ALL = PROVIDER + HELM + WIDGET + RELEASE + MODULE + HIDDEN


@pytest.fixture
def repository(tmp_path):
    repository = Repository(tmp_path)
    repository.commit(under("apps", {"main.tf": ALL}) | under("network", {"main.tf": MODULE}))
    return repository


def changed(repository):
    document = report(repository.path, "--since=HEAD")
    return [item["address"] for item in document["unchecked"] if item["changed"]]


@pytest.mark.parametrize(
    ("old", "new", "address", "cure"),
    [
        ("size = 3", "sise = 3", "kubernetes_manifest.widget", "--live"),
        ('\nversion = "1.0.0"', '\nversion = "1.0.1"', "helm_release.app", "Add --fetch."),
        ('  version = "1.0.0"', '  version = "1.0.1"', "module.m", "add --fetch"),
        ("size = 1", "size = 2", "module.m", "add --fetch"),
        ("var.a", "var.b", "kubectl_manifest.hidden", "--var"),
        ("v1.yaml", "v2.yaml", "kubectl_manifest.bundle", "--plan"),
        ('"old"', '"new"', "kubectl_manifest.merged", "--var"),
    ],
)
def test_only_what_changed_is_named(old, new, address, cure, repository):
    repository.write({"apps/main.tf": ALL.replace(old, new)})
    assert changed(repository) == [address]
    for words in (["check", "--since=HEAD"], ["hook", "apps/main.tf"]):
        result = run(repository.path, *words)
        assert result.exit_code == 0
        assert address in result.output.partition("Changed, and not checked")[2]
        assert cure in " ".join(result.output.partition("No findings")[0].split())
        assert run(repository.path, *words, "--fail-on=unchecked").exit_code == 1


def test_other_changes_pass(repository):
    bumped = MODULE.replace("1.0.0", "2.0.0")
    repository.write({"apps/main.tf": f"# a remark\n{ALL}", "network/main.tf": bumped})
    result = run(repository.path, "check", "--since=HEAD", "--fail-on=unchecked")
    assert (result.exit_code, "Changed" in result.output) == (0, False)


def test_without_a_base_all_that_would_be_applied_counts(repository):
    assert "Changed" not in run(repository.path, "check").output
    assert run(repository.path, "check", "--fail-on=unchecked").exit_code == 1


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("github", "::error title=tfk8s-doctor (unchecked)::kubernetes_manifest.widget"),
        ("junit", 'failures="1"'),
        ("markdown", "### Changed, and not checked"),
    ],
)
def test_formats(name, words, repository):
    repository.write({"apps/main.tf": ALL.replace("size = 3", "size = 4")})
    options = ("--since=HEAD", "--fail-on=unchecked", f"--format={name}")
    assert words in run(repository.path, "check", *options).output


def test_a_release_whose_chart_was_not_seen_is_not_counted_as_checked(tmp_path):
    Repository(tmp_path).write({"main.tf": HELM + RELEASE})
    (root,) = report(tmp_path)["roots"]
    assert (root["objects"], root["checked"]) == (1, 0)


def test_the_modules_of_other_roots_take_one_line(repository):
    repository.write({"dns/main.tf": MODULE})
    output = run(repository.path, "check", "-v").output
    assert "Did not read 2 modules in 2 roots with no sign of Kubernetes: dns and network" in output
    assert output.count("module.m") == 1


@pytest.mark.parametrize(
    ("file", "expected"),
    [("app/terragrunt.hcl", ["app"]), ("common.hcl", ["app"]), ("network/terragrunt.hcl", [])],
)
def test_a_unit_whose_source_we_lack_is_named_if_it_seems_to_be_for_kubernetes(
    file, expected, tmp_path
):
    unit = 'include { path = "../common.hcl" }\nterraform { source = "git::https://own.test/@" }\n'
    files = {
        "common.hcl": "locals { a = 1 }\n",
        "app/terragrunt.hcl": unit.replace("@", "helm-app"),
        "network/terragrunt.hcl": unit.replace("@", "vpc"),
    }
    repository = Repository(tmp_path)
    repository.commit(files)
    repository.write({file: files[file] + "inputs = { size = 2 }\n"})
    unchecked = report(tmp_path, "--since=HEAD")["unchecked"]
    assert [item["root"] for item in unchecked if item["changed"]] == expected
