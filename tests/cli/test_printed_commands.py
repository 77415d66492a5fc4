"""A command that a report prints works as it is pasted."""

import shlex

import pytest

from tests.builders import crd, manifest, widget
from tests.remedy.pieces import namespace, snapshot
from tests.repositories import BACKEND, Repository
from tests.roots import changed
from tests.support import PROVIDER, run, write

HEAD = PROVIDER + BACKEND + 'variable "env" {}\nvariable "token" { default = "" }\n'
ENVS = {"app/envs/dev.tfvars": 'env = "dev"\n', "app/envs/prod.tfvars": 'env = "prod"\n'}


def printed(text):
    lines = (line.strip() for line in text.splitlines())
    return [shlex.split(line)[1:] for line in lines if line.startswith("tfk8s-doctor fix ")]


@pytest.fixture
def renamed(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"app/main.tf": HEAD + namespace("shop", '"shop-${var.env}"'), **ENVS})
    repository.write({"app/main.tf": HEAD + namespace("store", '"shop-${var.env}"')})
    return tmp_path


@pytest.mark.parametrize(
    "arguments",
    [
        ("hook", "app/main.tf"),
        ("check", "--since", "HEAD", "--format", "markdown"),
        ("check", "--since", "HEAD", "--var-file", "app/envs/prod.tfvars"),
        ("check", "--since", "HEAD", "--var", "env=it's"),
    ],
)
def test_it_writes_the_blocks(renamed, arguments):
    run(renamed, *printed(run(renamed, *arguments).stdout)[0])
    assert "moved {" in (renamed / "app/tfk8s-doctor.tf").read_text()


def test_it_keeps_the_cluster_and_leaves_out_a_secret(tmp_path):
    text = PROVIDER + 'variable "token" {}\n' + namespace("shop")
    write(tmp_path, {"main.tf": text, **snapshot("shop")})
    world = ["--context", "east", "--snapshot", "seen.json"]
    output = run(tmp_path, "check", *world, "--var", "token=hunter22").stdout
    assert printed(output) == [["fix", ".", *world, "--write"]]
    assert "hunter22" not in output
    assert "Set TF_VAR_token first" in output


def test_a_published_report_repeats_no_value(renamed):
    options = ("--since", "HEAD", "--var", "env=unpublished-1", "--format", "markdown")
    output = run(renamed, "check", *options).stdout
    assert printed(output)
    assert "unpublished-1" not in output


def test_a_findings_own_commands_keep_the_folder_and_the_workspace(tmp_path):
    both = crd(versions=("v1", "v1beta1"))
    changed(tmp_path, {"app": both + widget(version="v1beta1")}, {"app": both + widget()})
    output = run(tmp_path, "check", "--since", "HEAD", "--workspace", "blue").stdout
    assert "TF_WORKSPACE=blue terraform -chdir=app state rm kubernetes_manifest.widget" in output


def test_the_command_for_the_edits_keeps_the_options(tmp_path):
    user = manifest("settings", namespace='"shop"')
    write(tmp_path, {"app/main.tf": PROVIDER + namespace("shop") + user})
    command = printed(run(tmp_path, "check", "app", "--first-apply").stdout)[-1]
    assert command == ["fix", "app", "--first-apply", "--edit"]


def test_a_move_between_roots_is_fixed_from_above_both(tmp_path):
    before = {"infra/a": BACKEND + namespace("shop"), "infra/b": BACKEND}
    changed(tmp_path, before, {"infra/a": BACKEND, "infra/b": BACKEND + namespace("shop")})
    [command] = printed(run(tmp_path, "check", "--since", "HEAD").stdout)
    assert command == ["fix", "infra", "--since", "HEAD", "--write"]
    run(tmp_path, *command)
    assert len(list(tmp_path.rglob("tfk8s-doctor.tf"))) == 2
