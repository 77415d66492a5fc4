"""Instances get other keys only where we see what each root holds."""

import json

import pytest

from tests.builders import manifest_entry
from tests.remedy.edits.editing_roots import FROM_FILE, MAP, TWO_MAPS, changes
from tests.repositories import Repository
from tests.support import PROVIDER, found, report, write

REMOTE = 'terraform {\n  backend "s3" {}\n}\n'
MOVED = 'from = kubernetes_manifest.web\n  to   = kubernetes_manifest.web["ConfigMap/default/two"]'
CALL = PROVIDER + 'module "store" {\n  source = "../store"\n}\n'
STORE = {
    "store/main.tf": FROM_FILE,
    "store/web.yaml": MAP.replace("NAME", "two"),
    "sandbox/main.tf": CALL,
    "prod/main.tf": CALL,
}


def state_with(name, module=None):
    metadata = {"name": name, "namespace": "default"}
    body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
    entry = manifest_entry("kubernetes_manifest.web", body) | {"module": module}
    return json.dumps({"version": 4, "resources": [entry]})


def test_the_instance_in_the_state_is_moved(tmp_path):
    files = {"main.tf": FROM_FILE, "web.yaml": TWO_MAPS, "terraform.tfstate": state_with("two")}
    (finding,) = report(write(tmp_path, files | {"providers.tf": PROVIDER}))["findings"]
    assert (finding["fixable"], finding["edits"]) == (True, [])  # they would lack the moved block
    assert MOVED in changes(tmp_path, files)["main.tf"]
    assert found(report(tmp_path)) == []


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        ({"backend.tf": REMOTE}, ()),
        ({"backend.tf": REMOTE}, ("--first-apply",)),
        ({"terraform.tfstate": state_with("two")}, ("--first-apply",)),
        ({"terraform.tfstate": state_with("gone")}, ()),
        ({"terraform.tfstate.d/prod/terraform.tfstate": state_with("two")}, ()),
    ],
)
def test_no_address_is_guessed(tmp_path, files, flags):
    assert changes(tmp_path, {"main.tf": FROM_FILE, "web.yaml": TWO_MAPS} | files, *flags) == {}


def test_a_list_gets_no_keys_behind_a_state_that_is_not_seen(tmp_path):
    root = 'resource "kubernetes_namespace_v1" "n" {\n  for_each = ["a"]\n'
    root += "  metadata {\n    name = each.value\n  }\n}\n"
    assert changes(tmp_path, {"main.tf": REMOTE + root}) == {}
    assert "toset" in changes(tmp_path, {"main.tf": root})["main.tf"]


def test_a_base_revision_shows_which_document_is_applied(tmp_path):
    Repository(tmp_path).commit(STORE | {"prod/main.tf": REMOTE + CALL})
    assert changes(tmp_path, {"store/web.yaml": TWO_MAPS}, "sandbox") == {}
    assert MOVED in changes(tmp_path, {}, "sandbox", "--since", "HEAD")["store/main.tf"]


@pytest.mark.parametrize("in_git", [True, False])
def test_the_state_of_a_root_that_was_not_named_counts(tmp_path, in_git):
    if in_git:
        Repository(tmp_path)
    state = {"prod/terraform.tfstate": state_with("two", "module.store")}
    after = changes(tmp_path, STORE | state | {"store/web.yaml": TWO_MAPS}, "sandbox")
    assert MOVED in after["store/main.tf"]


@pytest.mark.parametrize(
    "prod",
    [
        {"prod/terraform.tfstate": state_with("one", "module.store")},
        {"prod/broken.tf": "locals {\n"},
    ],
)
def test_another_root_that_differs_or_cannot_be_read_prevents_it(tmp_path, prod):
    Repository(tmp_path)
    state = {"sandbox/terraform.tfstate": state_with("two", "module.store")}
    assert changes(tmp_path, STORE | state | prod | {"store/web.yaml": TWO_MAPS}, "sandbox") == {}
