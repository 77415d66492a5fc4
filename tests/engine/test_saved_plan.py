"""`--plan`, on a plan that Terraform made. tests/e2e makes fresh ones."""

import json
import re
import shutil

import pytest

from tests.builders import manifest, namespace
from tests.recording.case import CASES
from tests.support import PROVIDER, found, report, run, write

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


def planned(folder, text, after, *, expressions=None, before=None, more=(), errored=False):
    """A root with one resource, and a plan in which that has the values `after`."""
    kind, name = re.search(r'resource "(\w+)" "(\w+)"', text).groups()
    resource = {"address": f"{kind}.{name}", "mode": "managed", "type": kind, "name": name}
    change = {"actions": ["update" if before else "create"], "after": after}
    prior = [resource | {"values": before}] if before else []
    document = {
        "format_version": "1.2",
        "errored": errored,
        "planned_values": {},
        "prior_state": {"values": {"root_module": {"resources": prior}}},
        "resource_changes": [resource | {"change": change}, *more],
        "configuration": {
            "root_module": {"resources": [resource | {"expressions": expressions or {}}]}
        },
    }
    return write(folder, {"main.tf": PROVIDER + text, "plan.json": json.dumps(document)})


def quota(cpu, **more):
    metadata = {"name": "a", "namespace": "default"}
    body = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata}
    return body | {"spec": {"hard": {"cpu": cpu}}} | more


def quota_text(cpu):
    return manifest("web", "ResourceQuota", rest=f"spec = {{ hard = {{ cpu = {cpu} }} }}")


def test_a_literal_that_was_corrected_afterwards_makes_the_plan_stale(tmp_path):
    constant = {"manifest": {"constant_value": quota("0.5")}}
    planned(tmp_path, quota_text('"500m"'), {"manifest": quota("0.5")}, expressions=constant)
    assert "another manifest for kubernetes_manifest.web" in refusal(
        tmp_path, "check", "--plan=plan.json"
    )


def test_so_does_one_in_a_nested_block(tmp_path):
    constant = {"metadata": [{"name": {"constant_value": "Shop"}}]}
    planned(tmp_path, namespace(), {"metadata": [{"name": "Shop"}]}, expressions=constant)
    assert "another metadata for" in refusal(tmp_path, "check", "--plan=plan.json")


@pytest.mark.parametrize(
    ("in_files", "in_plan", "expected"), [("500m", "0.5", REWRITTEN), ("0.5", "500m", [])]
)
def test_a_computed_value_is_judged_as_it_was_planned(in_files, in_plan, expected, tmp_path):
    text = quota_text("local.cpu") + f'locals {{\ncpu = "{in_files}"\n}}\n'
    planned(tmp_path, text, {"manifest": quota(in_plan)})
    assert found(report(tmp_path, "--plan=plan.json")) == expected


def test_so_is_that_of_a_typed_resource(tmp_path):
    text = namespace(meta='type = title("opaque")', resource_type="kubernetes_secret_v1")
    planned(tmp_path, text, {"metadata": [{"name": "shop"}], "type": "kubernetes.io/tls"})
    assert {rule for _, rule, _ in found(report(tmp_path, "--plan=plan.json"))} == {
        "object-invalid"
    }


def test_opentofu_lists_an_ephemeral_resource_among_the_changes(tmp_path):
    opened = {"address": "ephemeral.random_password.a", "mode": "ephemeral"}
    more = [opened | {"change": {"actions": ["open"], "after": None}}]
    planned(tmp_path, quota_text('"1"'), {"manifest": quota("1")}, more=more)
    assert found(report(tmp_path, "--plan=plan.json")) == []


def test_a_manifest_that_the_import_command_took_over(tmp_path):
    before = {"manifest": None, "object": quota("1")}
    planned(tmp_path, quota_text('"1"'), {"manifest": quota("1")}, before=before)
    assert found(report(tmp_path, "--plan=plan.json")) == []


@pytest.mark.parametrize("errored", [True, False])
def test_a_plan_that_succeeded_disproves_a_failure_of_the_plan(errored, tmp_path):
    text = manifest("web", "ResourceQuota", rest='spek = "a"')
    body = {key: item for key, item in quota("1", spek="a").items() if key != "spec"}
    planned(tmp_path, text, {"manifest": body}, errored=errored)
    expected = [("error", "schema-mismatch", "kubernetes_manifest.web")] if errored else []
    assert found(report(tmp_path, "--plan=plan.json")) == expected
