import pytest

from tests.builders import (
    Cluster,
    findings_of,
    namespace,
    namespace_entry,
    verdicts,
)

SHOP = "kubernetes_namespace_v1.shop"


def with_shop():
    return Cluster({"Namespace/shop"})


@pytest.mark.parametrize("cluster", [None, with_shop()], ids=["offline", "live"])
def test_a_rename_destroys_the_object(tmp_path, cluster):
    (finding,) = findings_of(
        tmp_path, namespace("store"), state=[namespace_entry()], cluster=cluster
    )
    assert (finding.severity, finding.rule) == ("error", "rename-destroys-object")
    assert str(finding.adoption.from_address) == SHOP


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
        ("error", "rename-destroys-object", f"{SHOP}[0]"),
        ("warning", "destroys-data", f"{SHOP}[0]"),
    ]
