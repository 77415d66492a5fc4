"""What links roots by their states, or only may, and what `fix` makes of the order."""

import json

import pytest

from tests.builders import crd, namespace, widget
from tests.roots import checked, output, provider, verdicts
from tests.support import PROVIDER, report, run, write

CLUSTER = 'provider "aws" {}\nresource "aws_eks_cluster" "main" {\nname = "main"\n}\n'


def backend(key=None, bucket='bucket = "states"'):
    settings = f'{bucket}\nkey = "{key}"' if key else ""
    return f'terraform {{\nbackend "s3" {{\n{settings}\n}}\n}}\n'


def reads(key, rest=""):
    config = f'config = {{ bucket = "states", key = "{key}" }}'
    return f'data "terraform_remote_state" "{key}" {{\nbackend = "s3"\n{config}\n{rest}\n}}\n'


def fixed(folder, files=None, **roots):
    write(folder, {f"{name}/main.tf": text for name, text in roots.items()} | (files or {}))
    result = run(folder, "fix", "--format", "json")
    return result.exit_code, json.loads(result.stdout)


@pytest.mark.parametrize(
    ("one", "other", "severities"),
    [
        (backend("shop"), backend("shop"), []),
        (backend("shop", ""), backend("shop", ""), ["warning"]),
        (backend("shop"), backend("store"), ["error"]),
        (backend("shop"), backend("shop", 'bucket = "other"'), ["error"]),
    ],
)
def test_two_folders_for_one_state_declare_nothing_twice(tmp_path, one, other, severities):
    document = checked(tmp_path, "--first-apply", a=one + namespace(), b=other + namespace())
    assert [verdict[0] for verdict in verdicts(document)] == severities


@pytest.mark.parametrize(
    ("rest", "severities"),
    [
        ('workspace = "prod"\ndefaults = { x = 1 }', set()),
        ('workspace = "prod"', {"warning"}),
        ("defaults = { x = 1 }", {"error"}),
    ],
)
def test_s3_has_an_empty_state_only_in_a_named_workspace(tmp_path, rest, severities):
    roots = {
        name: backend(name) + reads(other, rest) + namespace(name=f'"{name}"') + output("x", "2")
        for name, other in ("ab", "ba")
    }
    document = checked(tmp_path, "--first-apply", **roots)
    assert {verdict[0] for verdict in verdicts(document)} == severities
    assert run(tmp_path, "fix", "--first-apply").exit_code == bool(severities)


def test_a_state_in_the_readers_own_workspace_orders_the_roots(tmp_path):
    files = {f"{r}/envs/{e}.tfvars": f'env = "{e}"' for r in "az" for e in ("dev", "prod")}
    env, reading = 'variable "env" {}\n', reads("z", "workspace = terraform.workspace")
    status, document = fixed(tmp_path, files, a=env + backend("a") + reading, z=env + backend("z"))
    assert (status, document["order"]) == (0, ["z", "a"])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (CLUSTER, PROVIDER + namespace()),
        (PROVIDER + crd(), PROVIDER + widget()),
        (backend() + output("x", "1"), backend() + reads("z")),
    ],
)
def test_what_is_likely_needed_goes_first(tmp_path, first, second):
    status, document = fixed(tmp_path, a=second, z=first)
    assert (status, document["order"]) == (0, ["z", "a"])


def test_an_order_in_doubt_is_no_complete_remedy(tmp_path):
    both = backend() + reads("other") + output("x", "1")
    status, document = fixed(tmp_path, a=both, b=both)
    assert (status, document["complete"]) == (1, False)
    assert "a may need the outputs of b" in document["cautions"][0]


def test_a_known_need_outweighs_a_likely_one(tmp_path):
    base = provider() + backend("z") + namespace() + output("x", "1")
    status, document = fixed(tmp_path, a=CLUSTER + reads("z"), z=base)
    assert (status, document["order"]) == (0, ["z", "a"])


def test_an_unreadable_root_does_not_stop_the_others(tmp_path):
    status, document = fixed(tmp_path, a=PROVIDER + "resource {{", b=PROVIDER + crd() + widget())
    assert (status, document["complete"], document["order"]) == (2, False, ["b"])
    assert [failure["root"] for failure in document["failures"]] == ["a"]
    for format_name in ("text", "script", "powershell"):
        result = run(tmp_path, "fix", "--format", format_name)
        assert "a is left out" in result.output
        assert "-target=kubernetes_manifest.crd" in result.stdout


STACK = {"stack/main.tfcomponent.hcl": 'component "w" {\nsource = "../widgets"\n}\n'}


def test_a_component_of_a_stack_defers_a_manifest(tmp_path):
    write(tmp_path, {"widgets/main.tf": crd() + widget()})
    assert verdicts(report(tmp_path))[0][:2] == ("error", "crd-created-in-same-plan")
    assert verdicts(report(write(tmp_path, STACK))) == []


def test_a_component_that_is_named_finds_the_stack_above_it(tmp_path):
    stack = {"main.tfcomponent.hcl": 'component "w" {\nsource = "./widgets"\n}\n'}
    write(tmp_path, stack | {"widgets/main.tf": crd() + widget()})
    assert verdicts(report(tmp_path, "widgets")) == []


def test_a_component_keeps_its_other_errors(tmp_path):
    write(tmp_path, STACK | {"widgets/main.tf": namespace() + namespace("again")})
    assert verdicts(report(tmp_path))[0][:2] == ("error", "object-declared-twice")
