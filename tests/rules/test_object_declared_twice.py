import pytest

from tests.builders import (
    RANDOM,
    Cluster,
    manifest,
    namespace,
    namespace_entry,
    release,
    verdicts,
)

TWICE = "object-declared-twice"
VARIABLES = 'variable "a" {}\nvariable "b" {}\n'


def test_an_opaque_name_keeps_its_identity_through_modules(tmp_path):
    files = {"m/main.tf": 'variable "n" {\ntype = string\n}\n' + namespace(name='"team-${var.n}"')}
    call = 'module "{}" {{\nsource = "./m"\nn = var.{}\n}}\n'
    same = VARIABLES + call.format("x", "a") + call.format("y", "a")
    assert verdicts(tmp_path, same, files=files) == [
        ("error", TWICE, "module.y.kubernetes_namespace_v1.shop")
    ]
    assert (
        verdicts(tmp_path, VARIABLES + call.format("x", "a") + call.format("y", "b"), files=files)
        == []
    )


@pytest.mark.parametrize(
    ("first", "second", "severities"),
    [
        ("var.a", "var.b", ["warning"]),
        ("var.a", "!var.a", []),
        ('var.a == "x"', 'var.a == "y"', []),
        ("var.a && var.b", "!var.b", []),
    ],
)
def test_guards_that_exclude_each_other_make_no_duplicate(tmp_path, first, second, severities):
    text = namespace("one", meta=f"count = {first} ? 1 : 0") + namespace(
        "two", meta=f"count = {second} ? 1 : 0"
    )
    assert [found[0] for found in verdicts(tmp_path, VARIABLES + text)] == severities


def test_one_name_in_two_namespaces_or_an_unknown_name_is_no_duplicate(tmp_path):
    text = manifest("one") + manifest("two", namespace='"other"')
    text += (
        RANDOM
        + manifest("three", name="random_id.r.hex")
        + manifest("four", name="random_id.r.dec")
    )
    assert verdicts(tmp_path, text) == []


def test_the_new_one_of_two_is_blamed(tmp_path):
    state = [namespace_entry("kubernetes_namespace_v1.z")]
    found = verdicts(
        tmp_path, namespace("a") + namespace("z"), state=state, cluster=Cluster({"Namespace/shop"})
    )
    assert found == [("error", TWICE, "kubernetes_namespace_v1.a")]


def test_create_namespace_beside_a_namespace_resource_is_a_race(tmp_path):
    text = namespace() + release(rest='namespace = "shop"\ncreate_namespace = true')
    assert verdicts(tmp_path, text) == [("warning", TWICE, "kubernetes_namespace_v1.shop")]


def test_resources_that_only_patch_create_nothing(tmp_path):
    patch = 'resource "kubernetes_config_map_v1_data" "p" {\nmetadata {\nname = "a"\n}\n'
    found = verdicts(tmp_path, manifest("one") + patch + "data = {}\n}\n")
    assert [rule for _, rule, _ in found] == ["object-not-awaited"]
