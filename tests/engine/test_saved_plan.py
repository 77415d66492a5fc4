"""`--plan`, on a plan that Terraform made. tests/e2e makes fresh ones."""

import json
import shutil

import pytest

from tests.recording.case import CASES
from tests.support import found, report, run, write

CASE = CASES / "saved-plan-quantity-rewritten"
REWRITTEN = [("error", "value-rewritten", "kubernetes_manifest.web")]


@pytest.fixture
def plan():
    return (CASE / "recorded/plan.json").read_text()


@pytest.fixture
def root(tmp_path, plan):
    shutil.copytree(CASE / "config", tmp_path / "shop")
    return write(tmp_path, {"plan.json": plan})


def refusal(root, *arguments, **options):
    result = run(root, *arguments, **options)
    assert result.exit_code == 2
    return " ".join(result.output.split())


def test_the_plan_supplies_what_a_data_source_returns(root, plan):
    assert found(report(root, "shop")) == []
    assert found(report(root, "--plan", "-", stdin=plan)) == REWRITTEN
    output = run(root, "check", "--plan", "plan.json").output
    assert "shop/main.tf:" in output
    assert "Assumed the state and the values of the saved plan" in output


def test_it_takes_the_place_of_the_local_state_and_of_the_environments(root):
    files = {"shop/terraform.tfstate": "damaged", "shop/vars.tf": 'variable "size" {}'}
    write(root, files | {f"shop/envs/{name}.tfvars": "size = 1" for name in ("dev", "prod")})
    [finding] = report(root, "shop", "--plan", "plan.json")["findings"]
    assert finding["environments"] == []
    [finding] = report(root, "shop", "--plan", "plan.json", "--env", "prod")["findings"]
    assert finding["environments"] == ["prod"]


def test_it_is_for_one_root_which_may_have_others_below_it(root):
    shutil.copytree(CASE / "config", root / "shop/example")
    assert "there are shop and shop/example: name one" in refusal(root, "check", "--plan=plan.json")
    assert found(report(root, "shop", "--plan", "plan.json")) == REWRITTEN


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"kubernetes_manifest" "web"', '"kubernetes_manifest" "api"', "lacks kubernetes_manifest"),
        ('resource "kubernetes_manifest"', 'data "kubernetes_resource"', "is not declared here"),
    ],
)
def test_the_plan_of_other_files(root, old, new, words):
    write(root, {"shop/main.tf": (root / "shop/main.tf").read_text().replace(old, new)})
    said = refusal(root, "check", "--plan", "plan.json")
    assert "plan.json is the plan of another root" in said and words in said


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[: len(text) // 2], "the plan is cut short"),
        (lambda _: "", "the plan is cut short"),
        (lambda _: "PK\3\4tfplan", "this is the binary plan"),
        (lambda _: "Terraform will perform", "the plan is not JSON"),
        (lambda _: "[]", "this is not a plan"),
        (lambda _: '{"version": 4, "lineage": "a"}', "give it to --state"),
        (lambda text: "[command]/bin/terraform show\n" + text, "terraform_wrapper: false"),
        (lambda text: json.dumps(json.loads(text) | {"format_version": "2.0"}), "too new"),
        (lambda text: json.dumps(json.loads(text) | {"resource_changes": [1]}), "is damaged"),
        (lambda text: text.replace('"expressions": {', '"expressions": 1, "x": {'), "is damaged"),
    ],
)
def test_what_is_no_plan(root, plan, spoil, words):
    assert words in refusal(root, "check", "--plan", "-", stdin=spoil(plan))


def test_a_plan_that_powershell_has_redirected(root, plan):
    assert found(report(root, "--plan", "-", stdin=plan.encode("utf-16"))) == REWRITTEN


@pytest.mark.parametrize(
    "other", ["--state=plan.json", "--since=HEAD", "--first-apply", "--assume-applied=module.a"]
)
def test_it_takes_no_other_state(root, other):
    said = refusal(root, "check", "--plan=plan.json", other)
    assert f"--plan takes no {other.partition('=')[0]}" in said


def test_fix_makes_no_edit_from_a_plan(root):
    assert "--edit takes no --plan" in refusal(root, "fix", "--edit", "--plan=plan.json")


def test_the_plan_of_an_apply_is_not_taken_for_a_teardown(root):
    said = refusal(root, "fix", "--destroy", "--plan=plan.json")
    assert "was not made with `plan -destroy`" in said
