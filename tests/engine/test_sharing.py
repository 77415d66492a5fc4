"""Which roots share a cluster, seen through a namespace that two of them create."""

import json

import pytest

from tests.builders import crd, manifest, namespace, widget
from tests.roots import (
    changed,
    checked,
    checked_change,
    output,
    output_of,
    provider,
    remote_state,
    verdicts,
)
from tests.support import report, run, write

SETTINGS = ".tfk8s-doctor.toml"
CLUSTER = 'resource "aws_eks_cluster" "this" {\nname = "prod"\n}\n'
ENDPOINT = "aws_eks_cluster.this.endpoint"


def severities(folder, one, other, files=None):
    document = checked(folder, platform=one + namespace(), apps=other + namespace(), files=files)
    assert {rule for _, rule, _, _ in verdicts(document)} <= {"object-declared-twice"}
    return [severity for severity, *_ in verdicts(document)]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ('config_context = "a"', 'config_context = "a"', ["error"]),
        ('config_context = "a"', 'config_context = "b"', []),
        ("", "", []),
        ('config_context = "a"', "", []),
        ('host = "https://k.test:443/"', 'host = "https://k.test"', ["error"]),
        ('host = "https://a.test"\nconfig_context = "a"', 'config_context = "a"', []),
        ("host = var.unseen", "host = var.unseen", []),
        ("config_context = var.unseen", "config_context = var.unseen", []),
        ('config_context = "minikube"', 'config_context = "minikube"', ["warning"]),
        ('host = "https://127.0.0.1:6443"', 'host = "https://127.0.0.1:6443"', ["warning"]),
    ],
)
def test_by_the_providers_settings(tmp_path, one, other, expected):
    variable = 'variable "unseen" {}\n'
    assert severities(tmp_path, variable + provider(one), variable + provider(other)) == expected


def test_one_context_of_two_kubeconfigs(tmp_path):
    own = provider().replace("~/.kube/config", "~/.kube/other")
    assert severities(tmp_path, own, provider()) == []


def test_examples_are_alternatives(tmp_path):
    roots = {"examples/one": namespace(), "examples/two": namespace()}
    assert verdicts(checked(tmp_path, **roots)) == []


@pytest.mark.parametrize(
    ("context", "settings", "expected"),
    [
        ("", 'cluster = "prod"', ["error"]),
        ("", 'contexts = ["prod"]', ["error"]),
        ('config_context = "a"', 'cluster = "a"\n[[root]]\npath = "apps"\ncluster = "b"', []),
    ],
)
def test_by_the_settings(tmp_path, context, settings, expected):
    block = provider(context)
    assert severities(tmp_path, block, block, {SETTINGS: settings}) == expected


@pytest.mark.parametrize(
    ("exported", "apps", "expected"),
    [
        (ENDPOINT, provider(f"host = {output_of('it')}"), ["error"]),
        ("aws_eks_cluster.this.other", provider(f"host = {output_of('it')}"), ["warning"]),
        (
            "aws_eks_cluster.this.name",
            f'data "aws_eks_cluster" "this" {{\nname = {output_of("it")}\n}}\n'
            + provider(f"host = data.{ENDPOINT}"),
            ["error"],
        ),
        ('"a"', provider(f"token = {output_of('it')}"), []),
    ],
)
def test_by_the_other_roots_outputs(tmp_path, exported, apps, expected):
    platform = CLUSTER + provider(f"host = {ENDPOINT}") + output("it", exported)
    assert severities(tmp_path, platform, remote_state() + apps) == expected


@pytest.mark.parametrize(("second", "twice"), [("blue", True), ("green", False)])
def test_two_roots_that_read_a_third(tmp_path, second, twice):
    clusters = "".join(
        CLUSTER.replace("this", name) + output(name, ENDPOINT.replace("this", name))
        for name in ("blue", "green")
    )

    def reading(name):
        return remote_state() + provider(f"host = {output_of(name)}") + namespace()

    roots = {"platform": 'provider "aws" {}\n' + clusters, "a": reading("blue")}
    assert len(verdicts(checked(tmp_path, b=reading(second), **roots))) == twice


@pytest.mark.parametrize(
    ("kept", "read", "follows"),
    [
        ('bucket = "b"\nkey = "platform"', 'bucket = "b", key = "platform"', True),
        ('bucket = "b"\nkey = "platform"', 'bucket = "c", key = "platform"', False),
        ('key = "platform"', 'bucket = "b", key = "platform"', True),
        ('key = "terraform.tfstate"', 'bucket = "b", key = "terraform.tfstate"', False),
        ("", 'bucket = "b", key = "platform"', False),
    ],
)
def test_a_remote_state_is_found_by_its_backend_and_key(tmp_path, kept, read, follows):
    platform = f'terraform {{\nbackend "s3" {{\n{kept}\n}}\n}}\n' + output("name", '"a"')
    source = (
        f'data "terraform_remote_state" "platform" {{\nbackend = "s3"\nconfig = {{ {read} }}\n}}'
    )
    apps = source + namespace("one", output_of("name")) + namespace("two", '"a"')
    assert len(verdicts(checked(tmp_path, platform=platform, apps=apps))) == follows


def test_equal_names_of_variables_prove_nothing(tmp_path):
    root = 'variable "name" {}\n' + namespace(name="var.name")
    assert verdicts(checked(tmp_path, platform=root, apps=root)) == []
    roots = {
        "platform": root + output("name", "var.name"),
        "apps": remote_state() + namespace(name=output_of("name")),
    }
    assert [one[1:3] for one in verdicts(checked(tmp_path, **roots))] == [
        ("object-declared-twice", "apps")
    ]


def test_environments_meet_by_name(tmp_path):
    root = 'variable "name" {}\n' + namespace(name="var.name")
    names = {"platform/dev": "a", "platform/prod": "b", "apps/dev": "b", "apps/prod": "b"}
    files = {f"{path}.tfvars": f'name = "{name}"' for path, name in names.items()}
    [finding] = checked(tmp_path, platform=root, apps=root, files=files)["findings"]
    assert finding["environments"] == ["prod"]


def test_a_terragrunt_dependency_hands_over_its_outputs(tmp_path):
    unit = 'dependency "p" { config_path = "../platform" }\ninputs = dependency.p.outputs\n'
    files = {
        "platform/terragrunt.hcl": "",
        "platform/main.tf": provider("host = var.host")
        + 'variable "host" {}\n'
        + output("host", "var.host")
        + crd(),
        "apps/terragrunt.hcl": unit,
        "apps/main.tf": 'variable "host" {}\n' + provider("host = var.host") + widget(version="v2"),
        ".git/HEAD": "",
    }
    document = report(write(tmp_path, files))
    assert [one[:3] for one in verdicts(document)] == [("error", "kind-not-served", "apps")]
    assert document["order"] == ["platform", "apps"]


def test_a_broken_neighbour_hides_nothing(tmp_path):
    document = checked(tmp_path, platform=namespace(), apps=namespace(), broken="resource {")
    assert [failure["root"] for failure in document["failures"]] == ["broken"]
    assert [finding["rule"] for finding in document["findings"]] == ["object-declared-twice"]


@pytest.mark.parametrize(
    ("leaves", "arrives", "rules"),
    [
        ("", "", ["rename-destroys-object"]),
        ("", "import", ["rename-destroys-object"]),
        ("removed", "", ["object-exists"]),
        ("removed", "import", []),
    ],
)
def test_an_object_that_moves(tmp_path, leaves, arrives, rules):
    blocks = {
        "": "",
        "import": 'import {\nto = kubernetes_namespace_v1.shop\nid = "shop"\n}\n',
        "removed": "removed {\nfrom = kubernetes_namespace_v1.shop\n"
        "lifecycle { destroy = false }\n}\n",
    }
    after = {"platform": blocks[leaves], "apps": namespace() + blocks[arrives]}
    document = checked_change(tmp_path, {"platform": namespace(), "apps": ""}, after)
    assert [rule for _, rule, _, _ in verdicts(document)] == rules
    assert document["order"] == ["platform", "apps"]


@pytest.mark.parametrize(
    ("goes", "stays"), [(crd(), widget()), (namespace(), manifest("a", namespace='"shop"'))]
)
def test_what_one_root_removes_while_another_needs_it(tmp_path, goes, stays):
    document = checked_change(tmp_path, {"platform": goes, "apps": stays}, {"platform": ""})
    assert [one[:3] for one in verdicts(document)] == [("error", "destroys-in-use", "platform")]
    assert "in the root apps" in document["findings"][0]["message"]


@pytest.mark.parametrize(
    ("applied", "rival", "rule"),
    [
        (widget(), "", "destroys-in-use"),
        ("", "", "destroys-data"),
        (widget(), crd(), "destroys-data"),
    ],
)
def test_a_current_context_counts_only_for_a_crd_that_was_surely_used(
    tmp_path, applied, rival, rule
):
    current = provider("")
    before = {"platform": current + crd(), "apps": current + applied, "other": current + rival}
    repository = changed(tmp_path, before, {"platform": current, "apps": current + widget()})
    assert [one[1] for one in verdicts(report(tmp_path, "--since", "HEAD"))] == [rule]
    shown = run(repository.path, "hook", "platform/main.tf", "--format", "json").stdout
    assert rival or [one[1] for one in verdicts(json.loads(shown))] == [rule]
