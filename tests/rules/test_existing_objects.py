import pytest

from tests.builders import (
    Cluster,
    findings_of,
    manifest,
    namespace,
    namespace_entry,
    release,
    verdicts,
)
from tfk8s_doctor.kube.cluster import FieldConflict

SHOP = "kubernetes_namespace_v1.shop"
SETTINGS = "kubernetes_manifest.settings"
ID = "apiVersion=v1,kind=ConfigMap,namespace=default,name=a"
IMPORT = f'import {{\nto = {SETTINGS}\nid = "{ID}"\n}}\n'


def with_shop():
    return Cluster({"Namespace/shop"})


def test_an_object_outside_the_state_gets_its_import_id(tmp_path):
    (finding,) = findings_of(tmp_path, manifest("settings"), cluster=Cluster({"ConfigMap/a"}))
    assert (finding.severity, finding.rule, finding.phase) == ("error", "object-exists", "apply")
    assert finding.adoption.import_id == ID


def test_an_object_in_the_state_is_no_collision(tmp_path):
    assert verdicts(tmp_path, namespace(), cluster=with_shop(), state=[namespace_entry()]) == []


def test_without_the_state_an_existing_object_is_only_a_warning(tmp_path):
    (finding,) = findings_of(tmp_path, namespace(), cluster=with_shop(), state_unseen=True)
    assert (finding.severity, finding.adoption) == ("warning", None)


def test_a_cluster_that_cannot_tell_causes_nothing(tmp_path):
    text = namespace() + manifest("settings", namespace='"elsewhere"')
    assert verdicts(tmp_path, text, cluster=Cluster(forbidden=True)) == []


def test_import_blocks_count_for_each_of_their_keys(tmp_path):
    text = namespace(name="each.key", meta='for_each = toset(["shop", "mail"])')
    text += f'import {{\nfor_each = toset(["shop"])\nto = {SHOP}[each.key]\nid = each.key\n}}\n'
    cluster = Cluster({"Namespace/shop", "Namespace/mail"})
    assert verdicts(tmp_path, text, cluster=cluster) == [
        ("error", "object-exists", f'{SHOP}["mail"]')
    ]


def test_an_import_needs_its_object(tmp_path):
    text = manifest("settings") + IMPORT
    missing = [("error", "import-target-missing", SETTINGS)]
    assert verdicts(tmp_path, text, cluster=Cluster()) == missing
    assert verdicts(tmp_path, text, cluster=Cluster({"ConfigMap/a"})) == []
    assert verdicts(tmp_path, text.replace("apiVersion=v1,", "")) == missing


def test_a_field_of_another_manager_conflicts_unless_it_is_forced(tmp_path):
    cluster = Cluster({"ConfigMap/a"}, conflicting=(FieldConflict(("data", "mode"), "kubectl"),))
    plain = manifest("settings", rest='data = { mode = "x" }') + IMPORT
    forced = manifest("settings", meta="field_manager {\nforce_conflicts = true\n}") + IMPORT
    assert verdicts(tmp_path, plain, cluster=cluster) == [
        ("error", "field-manager-conflict", SETTINGS)
    ]
    assert verdicts(tmp_path, forced, cluster=cluster) == []


@pytest.mark.parametrize("cluster", [None, with_shop()], ids=["offline", "live"])
def test_a_rename_destroys_the_object(tmp_path, cluster):
    (finding,) = findings_of(
        tmp_path, namespace("store"), state=[namespace_entry()], cluster=cluster
    )
    assert (finding.severity, finding.rule) == ("error", "rename-destroys-object")
    assert finding.adoption.from_address == SHOP


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        (
            namespace("b") + f"moved {{\nfrom = {SHOP}\nto = kubernetes_namespace_v1.a\n}}\n"
            "moved {\nfrom = kubernetes_namespace_v1.a\nto = kubernetes_namespace_v1.b\n}\n",
            {},
        ),
        (namespace(meta="count = 1"), {}),
        (namespace(), {"key": 0}),
        (
            namespace(meta='for_each = toset(["k"])')
            + f'moved {{\nfrom = {SHOP}\nto = {SHOP}["k"]\n}}\n',
            {},
        ),
        (
            'module "new" {\nsource = "./m"\ncount = 1\n}\n'
            "moved {\nfrom = module.old\nto = module.new\n}\n",
            {"module": "module.old[0]"},
        ),
        (
            f'module "new" {{\nsource = "./m"\n}}\n'
            f"moved {{\nfrom = {SHOP}\nto = module.new.{SHOP}\n}}\n",
            {},
        ),
    ],
    ids=["chain", "count added", "count dropped", "keyed", "module", "into a module"],
)
def test_a_move_keeps_the_object(tmp_path, text, entry):
    world = {"state": [namespace_entry(**entry)], "cluster": with_shop()}
    assert verdicts(tmp_path, text, files={"m/main.tf": namespace()}, **world) == []


@pytest.mark.parametrize(
    ("lifecycle", "rule"),
    [("lifecycle {\ndestroy = false\n}", "object-exists"), ("", "rename-destroys-object")],
)
def test_a_removed_block_destroys_unless_told_not_to(tmp_path, lifecycle, rule):
    text = namespace("store") + f"removed {{\nfrom = {SHOP}\n{lifecycle}\n}}\n"
    found = verdicts(tmp_path, text, state=[namespace_entry()], cluster=with_shop())
    assert found == [("error", rule, "kubernetes_namespace_v1.store")]


def test_dropping_the_first_of_a_counted_list_destroys_the_second(tmp_path):
    state = [namespace_entry(name="mail", key=0), namespace_entry(key=1)]
    text = namespace(name='["shop"][count.index]', meta="count = 1")
    assert verdicts(tmp_path, text, state=state) == [
        ("error", "rename-destroys-object", f"{SHOP}[0]")
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (manifest("settings", namespace='"shop"'), ["error"]),
        (release(rest='namespace = "shop"\ncreate_namespace = true'), []),
        (
            release()
            + manifest("settings", namespace='"shop"', meta="depends_on = [helm_release.app]"),
            ["warning"],
        ),
        (
            'variable "n" {}\n'
            + namespace(name="var.n")
            + manifest("settings", namespace='"shop"'),
            ["warning"],
        ),
    ],
    ids=["nobody", "the release itself", "perhaps a chart", "perhaps an opaque name"],
)
def test_who_creates_a_namespace_that_the_cluster_lacks(tmp_path, text, expected):
    found = verdicts(tmp_path, text, cluster=Cluster())
    assert found == [(severity, "namespace-missing", SETTINGS) for severity in expected]


def test_a_new_name_may_be_that_of_an_object_that_exists(tmp_path):
    world = {"state": [namespace_entry(name="old")], "cluster": with_shop()}
    (finding,) = findings_of(tmp_path, namespace(), **world)
    assert (finding.severity, finding.rule, finding.adoption) == ("error", "object-exists", None)
    world["state"] = [namespace_entry(tainted=True)]
    assert verdicts(tmp_path, namespace(), **world) == []
