from tests.builders import crd, manifest, namespace, widget
from tests.repositories import BACKEND
from tests.roots import checked, checked_change, output, remote_state, verdicts

RULE = "roots-need-each-other"
PLATFORM = crd() + manifest("settings", namespace='"shop"')
APPS = namespace() + widget()
LOOP = [
    ("error", RULE, "apps", "kubernetes_manifest.widget"),
    ("error", RULE, "platform", "kubernetes_manifest.settings"),
]


def test_a_crd_one_way_and_a_namespace_the_other(tmp_path):
    document = checked(tmp_path, platform=PLATFORM, apps=APPS)
    assert verdicts(document) == LOOP
    assert [finding["phase"] for finding in document["findings"]] == ["plan", "apply"]


def test_half_of_it_is_applied(tmp_path):
    before, after = {"platform": crd(), "apps": ""}, {"platform": PLATFORM, "apps": APPS}
    assert verdicts(checked_change(tmp_path, before, after)) == []


def test_roots_that_are_most_likely_applied(tmp_path):
    document = checked(tmp_path, platform=BACKEND + PLATFORM, apps=BACKEND + APPS)
    assert {severity for severity, *_ in verdicts(document)} == {"warning"}


def test_a_loop_through_the_outputs_of_a_third_root(tmp_path):
    cloud = 'provider "aws" {}\n' + remote_state("apps") + output("id", '"a"')
    roots = {"platform": crd() + remote_state("cloud"), "cloud": cloud, "apps": widget()}
    assert [one[2:] for one in verdicts(checked(tmp_path, **roots))] == [
        ("apps", "kubernetes_manifest.widget"),
        ("platform", "data.terraform_remote_state.cloud"),
    ]


def test_a_backend_that_reads_a_missing_state_as_empty(tmp_path):
    def root(own, other):
        backend = f'terraform {{\nbackend "kubernetes" {{\nsecret_suffix = "{own}"\n}}\n}}\n'
        read = f'backend = "kubernetes"\nconfig = {{ secret_suffix = "{other}" }}'
        reads = f'data "terraform_remote_state" "a" {{\n{read}\n}}\n'
        return backend + reads + manifest(own, name=f'"{own}"')

    document = checked(tmp_path, "--first-apply", one=root("one", "two"), two=root("two", "one"))
    assert [found[:2] for found in verdicts(document)] == [("warning", RULE)] * 2
