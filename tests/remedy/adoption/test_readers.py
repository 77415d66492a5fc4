"""Every environment reads the blocks that `fix` writes for one."""

import json

import pytest

from tests.remedy.pieces import fix, namespace, recorded_namespace, requiring, snapshot, state
from tests.repositories import BACKEND, Repository
from tests.support import PROVIDER, found, report, run, write

ENVS = {"envs/dev.tfvars": 'env = "dev"\n', "envs/prod.tfvars": 'env = "prod"\n'}
HEAD = PROVIDER + 'variable "env" {}\n'
OLD = "kubernetes_namespace"
BY_ENV = '"shop-${var.env}"'
TABLE = """\
import {
  for_each = lookup({
    "dev"  = ["shop-dev"]
    "prod" = ["shop-prod"]
  }, var.env, [])

  to = kubernetes_namespace_v1.shop
  id = each.value
}
"""


def changed(folder, before, after, *options, files=ENVS):
    repository = Repository(folder)
    repository.commit({"main.tf": HEAD + BACKEND + before, **files})
    repository.write({"main.tf": HEAD + BACKEND + after})
    result = run(folder, "fix", "--since", "HEAD", "--write", "--format", "json", *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def retyped(folder, name, *options, extra="", more="", files=ENVS):
    before, after = namespace("shop", name, extra, OLD), namespace("shop", name, extra)
    return changed(folder, before + more, after + more, *options, files=files)


def texts(document):
    return [block["text"] for block in document["blocks"]]


def verbs(document):
    return [" ".join(words[:2]) for words in document["applies"][0]["state_commands"]]


@pytest.mark.parametrize("choice", [("--env", "dev"), ("--var-file", "envs/prod.tfvars")])
def test_each_environment_imports_its_own_object(tmp_path, choice):
    assert texts(retyped(tmp_path, BY_ENV, *choice))[0] == TABLE
    assert found(report(tmp_path, "--since", "HEAD")) == []


def test_an_id_that_is_the_same_everywhere_stays_plain(tmp_path):
    assert 'id = "shop"' in texts(retyped(tmp_path, '"shop"', "--env", "dev"))[0]


def test_an_instance_is_imported_only_where_it_is_declared(tmp_path):
    keys = 'for_each = toset(var.env == "dev" ? ["a", "b"] : ["a", "c"])'
    a, b, c, _ = texts(retyped(tmp_path, "each.key", "--env", "dev", extra=keys))
    assert [('"dev"' in t, '"prod"' in t) for t in (a, b, c)] == [(1, 1), (1, 0), (0, 1)]
    assert found(report(tmp_path, "--since", "HEAD")) == []


def test_a_workspace_that_names_the_object_guards_its_import(tmp_path):
    document = retyped(tmp_path, '"shop-${terraform.workspace}"', "--workspace", "dev", files={})
    assert '"dev" = ["shop-dev"]\n  }, terraform.workspace, [])' in texts(document)[0]


def test_so_does_a_variable_from_the_command_line(tmp_path):
    document = retyped(tmp_path, BY_ENV, "--var", "env=dev", files={})
    assert '"dev" = ["shop-dev"]\n  }, var.env, [])' in texts(document)[0]


def test_a_second_environment_gets_no_second_block_for_one_address(tmp_path):
    retyped(tmp_path, BY_ENV, "--var", "env=dev", files={})
    (tmp_path / "seen.json").write_text(snapshot("shop-prod")["seen.json"])
    options = ("--since", "HEAD", "--var", "env=prod", "--snapshot", "seen.json")
    result = run(tmp_path, "fix", *options, "--format", "json")
    document = json.loads(result.stdout)
    assert (texts(document), verbs(document)) == ([], ["import kubernetes_namespace_v1.shop"])


def test_commands_stand_in_where_the_version_has_no_for_each(tmp_path):
    document = retyped(tmp_path, BY_ENV, "--env", "dev", more=requiring("~> 1.6.0"))
    assert (texts(document), len(verbs(document))) == ([], 2)


def test_and_where_another_environment_cannot_be_read(tmp_path):
    files = ENVS | {"envs/prod.tfvars": "env = = \n"}
    document = retyped(tmp_path, BY_ENV, "--env", "dev", files=files)
    assert (texts(document), verbs(document)[1]) == ([], "state rm")
    assert "each other environment" in document["cautions"][0]


def test_a_secret_never_tells_the_environments_apart(tmp_path):
    files = {f"envs/{name}.tfvars": f'token = "hunter-{name}"\n' for name in ("dev", "prod")}
    text = 'variable "token" {}\n' + namespace("shop")
    document = fix(tmp_path, text, "--env", "dev", files=files | snapshot("shop"))
    assert (texts(document), len(verbs(document))) == ([], 1)


def test_what_exists_in_one_cluster_is_imported_in_that_environment_alone(tmp_path):
    text = 'variable "env" {}\n' + namespace("shop")
    [block] = texts(fix(tmp_path, text, "--env", "dev", files=ENVS | snapshot("shop")))
    assert '"dev" = ["shop"]' in block
    assert "prod" not in block


def test_a_state_that_was_not_seen_is_named(tmp_path):
    held = state(recorded_namespace("shop", "shop-dev", OLD))
    text = 'variable "env" {}\n' + namespace("shop", BY_ENV)
    document = fix(tmp_path, text, "--env", "dev", files=ENVS | held)
    assert texts(document)[0] == TABLE
    assert "not seen the state of prod" in document["cautions"][-1]


def test_a_key_that_differs_by_environment_is_moved_by_a_command(tmp_path):
    before = namespace("shop", BY_ENV, "count = 1")
    after = namespace("shop", "each.key", f"for_each = toset([{BY_ENV}])")
    document = changed(tmp_path, before, after, "--env", "dev")
    assert (texts(document), verbs(document)) == ([], ["state mv"])


@pytest.mark.parametrize("extra", ["", 'for_each = toset(["main"])'])
def test_a_move_that_suits_all_is_a_block(tmp_path, extra):
    before, after = namespace("shop", BY_ENV), namespace("store", BY_ENV, extra)
    [block] = texts(changed(tmp_path, before, after, "--env", "dev"))
    assert block.startswith("moved")


@pytest.mark.parametrize(("name", "status"), [("dev", 2), ("prod", 0)])
def test_no_remedy_comes_from_the_state_of_another_environment(tmp_path, name, status):
    recorded = json.dumps({"backend": {"type": "s3", "config": {"key": "shop/prod.tfstate"}}})
    files = {"main.tf": 'variable "env" {}\n' + BACKEND, ".terraform/terraform.tfstate": recorded}
    result = run(write(tmp_path, files | ENVS), "fix", "--live", "--env", name)
    assert result.exit_code == status
    assert ("names another environment" in result.stderr) == bool(status)
