import pytest

from tests.builders import (
    RANDOM,
    Cluster,
    crd,
    findings_of,
    manifest,
    namespace,
    namespace_entry,
    release,
    verdicts,
    widget,
)

TWICE = "object-declared-twice"
VARIABLES = 'variable "a" {}\nvariable "b" {}\n'


def test_the_cure_for_a_race_is_given_where_the_two_modules_meet(tmp_path):
    files = {"base/main.tf": namespace(), "app/main.tf": manifest("settings", namespace='"shop"')}
    text = 'module "base" {\nsource = "./base"\n}\nmodule "app" {\nsource = "./app"\n@\n}\n'
    (finding,) = findings_of(tmp_path, text.replace("@", ""), files=files)
    assert (finding.severity, finding.rule) == ("warning", "namespace-race")
    assert finding.replacement == "depends_on = [module.base]"
    assert verdicts(tmp_path, text.replace("@", finding.replacement), files=files) == []


def test_there_is_no_race_for_a_namespace_that_is_applied(tmp_path):
    text = namespace() + manifest("settings", namespace='"shop"')
    assert verdicts(tmp_path, text, state=[namespace_entry()]) == []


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
    patch = 'resource "kubernetes_config_map_v1_data" "p" {\nmetadata {\nname = "a"\n}\n}\n'
    assert verdicts(tmp_path, manifest("one") + patch) == []


def test_only_a_schemaless_kind_needs_its_namespace_to_plan(tmp_path):
    used = namespace() + widget(namespace="kubernetes_namespace_v1.shop.metadata[0].name")

    def severities(text):
        return [v[0] for v in verdicts(tmp_path, text) if v[1] == "namespace-needed-at-plan"]

    assert severities(used) == ["note"]
    assert severities(used + crd(fields=())) == ["error"]
    assert severities(used + crd()) == []


def test_alpha_needs_the_namespace_unless_it_plans_by_itself(tmp_path):
    text = namespace() + manifest(
        "settings",
        namespace="kubernetes_namespace_v1.shop.metadata[0].name",
        meta="provider = kubernetes-alpha",
    )
    local = 'provider "kubernetes-alpha" {\nserver_side_planning = false\n}\n'
    assert [v[:2] for v in verdicts(tmp_path, text)] == [("error", "namespace-needed-at-plan")]
    assert verdicts(tmp_path, local + text) == []


def test_a_look_up_is_a_guard_only_for_what_it_would_find(tmp_path):
    lookup = 'data "kubernetes_all_namespaces" "all" {}\n'
    guard = 'count = contains(data.kubernetes_all_namespaces.all.namespaces, "shop") ? 0 : 1'
    assert [v[1] for v in verdicts(tmp_path, lookup + namespace(meta=guard))] == [
        "create-if-absent"
    ]
    assert verdicts(tmp_path, lookup + manifest("settings", meta=guard)) == []
