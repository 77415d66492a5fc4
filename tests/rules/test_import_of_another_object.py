import pytest

from tests.builders import manifest
from tests.remedy.pieces import namespace, recorded_namespace, state
from tests.repositories import BACKEND
from tests.support import PROVIDER, found, report, write

ENVS = {"envs/dev.tfvars": 'env = "dev"\n', "envs/prod.tfvars": 'env = "prod"\n'}
RULE, SHOP = "import-of-another-object", "kubernetes_namespace_v1.shop"


def checked(folder, identifier='"shop-dev"', extra="", more="", files=ENVS):
    block = f"import {{\n to = {SHOP}\n id = {identifier}\n}}\n"
    text = PROVIDER + 'variable "env" {}\n' + namespace("shop", '"shop-${var.env}"', extra)
    return report(write(folder, {"main.tf": text + block + more, **files}))


def test_an_id_that_is_frozen_for_one_environment(tmp_path):
    document = checked(tmp_path)
    assert found(document) == [("error", RULE, SHOP)]
    assert document["findings"][0]["environments"] == ["prod"]


def test_a_state_that_was_not_seen_may_hold_the_address(tmp_path):
    assert found(checked(tmp_path, more=BACKEND)) == [("warning", RULE, SHOP)]


def test_a_block_that_has_done_its_work(tmp_path):
    files = {"terraform.tfvars": 'env = "prod"'} | state(recorded_namespace("shop", "shop-prod"))
    assert found(checked(tmp_path, files=files)) == []


def test_a_manifest_destroys_nothing(tmp_path):
    identifier = "apiVersion=v1,kind=ConfigMap,namespace=other,name=a"
    block = f'import {{\n to = kubernetes_manifest.a\n id = "{identifier}"\n}}\n'
    document = report(write(tmp_path, {"main.tf": PROVIDER + block + manifest("a")}))
    assert found(document) == [("warning", RULE, "kubernetes_manifest.a")]


@pytest.mark.parametrize(
    "near_miss",
    [
        {"identifier": '"shop-${var.env}"'},
        {"files": {}},
        {"extra": "lifecycle { ignore_changes = [metadata[0].name] }"},
        {"extra": "lifecycle { ignore_changes = all }"},
    ],
)
def test_near_misses(tmp_path, near_miss):
    assert found(checked(tmp_path, **near_miss)) == []
