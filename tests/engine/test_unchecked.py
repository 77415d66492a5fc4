"""What was not looked at is said."""

import json
import shutil

import pytest

from tests.builders import manifest, namespace, namespace_entry, widget
from tests.repositories import PAIR, Repository, under
from tests.support import PROVIDER, found, report, run, write

TEAMS = 'variable "teams" { type = set(string) }\nvariable "others" { type = set(string) }\n'
CALL = 'module "team" {\nsource = "./team"\nfor_each = var.teams\nname = each.key\n}\n'
TEAM = 'variable "name" {}\n' + namespace(name="var.name")
BROKEN = {"old/main.tf": PROVIDER + 'resource "a" {', "app/main.tf": PROVIDER + namespace()}


def reasons(document):
    return {item["address"]: item["reason"] for item in document["unchecked"]}


@pytest.fixture
def teams(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"main.tf": PROVIDER + TEAMS + CALL, "team/main.tf": TEAM})
    return repository


def test_unseen_instances_that_stay_as_they_were_are_checked(teams):
    document = report(teams.path, "--since", "HEAD")
    assert (found(document), reasons(document)) == ([], {})


def test_a_retype_under_unseen_instances_is_a_warning(teams):
    teams.write({"team/main.tf": TEAM.replace("_v1", "")})
    [(severity, rule, _)] = found(report(teams.path, "--since", "HEAD"))
    assert (severity, rule) == ("warning", "rename-destroys-object")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("= var.teams", "= var.others", "which of its instances"), ("each.key", '"a"', "renamed")],
)
def test_a_comparison_that_cannot_be_made_is_listed(teams, old, new, words):
    teams.write({"main.tf": PROVIDER + TEAMS + CALL.replace(old, new)})
    document = report(teams.path, "--since", "HEAD")
    assert words in reasons(document)["module.team.kubernetes_namespace_v1.shop"]
    assert document["roots"][0]["checked"] == 0


def test_an_opaque_name_cannot_be_compared_with_the_state(tmp_path):
    state = json.dumps({"version": 4, "resources": [namespace_entry()]})
    document = report(write(tmp_path, {"main.tf": PROVIDER + TEAM, "terraform.tfstate": state}))
    assert "var.name" in reasons(document)["kubernetes_namespace_v1.shop"]


@pytest.mark.parametrize(("data", "is_listed"), [("var.any", True), ("{ a = var.any }", False)])
def test_a_whole_field_that_cannot_be_seen(tmp_path, data, is_listed):
    main = PROVIDER + 'variable "any" {}' + manifest("a", rest=f"data = {data}")
    assert bool(reasons(report(write(tmp_path, {"main.tf": main})))) == is_listed


@pytest.mark.parametrize(
    ("meta", "values", "is_listed"),
    [
        ("count = var.on ? 1 : 0", "", True),
        ("for_each = var.names", "", True),
        ("count = var.on ? 1 : 0", "on = false", False),
        ("count = var.on && length(var.names) > 0 ? 1 : 0", "on = false", False),
        ("count = 0", "", False),
    ],
)
def test_a_block_that_a_default_switches_off(tmp_path, meta, values, is_listed):
    variables = 'variable "on" { default = false }\nvariable "names" { default = {} }\n'
    files = {"main.tf": PROVIDER + variables + widget(meta=meta), "terraform.tfvars": values}
    assert (
        list(reasons(report(write(tmp_path, files)))) == ["kubernetes_manifest.widget"] * is_listed
    )


def test_a_module_that_a_default_switches_off(tmp_path):
    main = PROVIDER + 'variable "teams" { default = {} }\n' + CALL
    listed = reasons(report(write(tmp_path, {"main.tf": main, "team/main.tf": TEAM})))
    assert listed == {"module.team": "the default of var.teams switches it off"}


def test_a_root_that_was_already_unreadable_fails_only_once_it_is_touched(tmp_path):
    repository = Repository(tmp_path)
    repository.commit(BROKEN)
    document = report(tmp_path, "--since", "HEAD")
    assert found(document) == [] and "old/main.tf:4" in reasons(document)["the root"]
    assert run(tmp_path, "check", "--since", "HEAD").exit_code == 0
    assert run(tmp_path, "check").exit_code == 2
    repository.write({"old/more.tf": ""})
    assert run(tmp_path, "check", "--since", "HEAD").exit_code == 2


def test_a_change_that_removes_a_called_module_fails(teams):
    shutil.rmtree(teams.path / "team")
    [failure] = report(teams.path, "--since", "HEAD")["failures"]
    assert "removes the module's folder" in failure["message"]


@pytest.mark.parametrize(
    ("name", "content", "option"),
    [
        ("prod.tfstate", b"{}", "--state prod.tfstate"),
        ("a.json", b'{"terraform_version": "1", "planned_values": {}}', "--plan a.json"),
        ("saved", b"PK\3\4 tfplan", "--plan"),
    ],
)
def test_a_state_or_a_plan_as_the_path(tmp_path, name, content, option):
    write(tmp_path, {"main.tf": PROVIDER + namespace(), name: content})
    assert option in run(tmp_path, "check", name).stderr
    assert not run(tmp_path, "check", "main.tf").stderr


def test_a_healthy_repository_gets_a_short_report(tmp_path):
    root = {"main.tf": PROVIDER + 'terraform {\nbackend "s3" {}\n}\n', **PAIR}
    write(tmp_path, under("a", root) | under("b", root))
    brief, whole = (run(tmp_path, "check", *options).stdout for options in ((), ("-v",)))
    assert "warning[crd-created-in-same-plan] a/widget.tf:4 kubernetes_manifest.widget\n" in brief
    assert len(brief.splitlines()) <= 10 and "-target" not in brief
    assert whole.count("Advice:") == whole.count("The way out") == 2


def test_advice_is_printed_once_for_each_rule(tmp_path):
    root = {"main.tf": PROVIDER, **PAIR}
    shown = run(write(tmp_path, under("a", root) | under("b", root)), "check").stdout
    assert (shown.count("error[crd-created-in-same-plan]"), shown.count("Advice:")) == (2, 1)


def test_a_new_block_with_an_opaque_name_may_be_a_rename(tmp_path):
    state = json.dumps({"version": 4, "resources": [namespace_entry()]})
    main = PROVIDER + TEAM.replace('"shop"', '"store"')
    document = report(write(tmp_path, {"main.tf": main, "terraform.tfstate": state}))
    assert (
        "kubernetes_namespace_v1.shop destroys"
        in reasons(document)["kubernetes_namespace_v1.store"]
    )
