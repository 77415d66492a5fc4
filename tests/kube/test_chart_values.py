import random

import pytest

from tfk8s_doctor.kube.charts import SetValue, release_values
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import (
    FALSE,
    NULL,
    TRUE,
    Map,
    Opaque,
    Origin,
    Seq,
    String,
    Unknown,
    from_python,
    joined,
    to_python,
)

ORIGIN = Origin("variable", "var.x", "has no value")
HIDDEN = Opaque("x", (ORIGIN,))


def as_value(item):
    return item if hasattr(item, "sensitive") else from_python(item)


def merged(files=(), *sets):
    entries = [SetValue(*map(as_value, entry)) for entry in sets]
    return release_values(Seq(tuple(map(as_value, files))), entries)


def test_later_files_win_and_maps_merge():
    found = merged(["a: {b: 1, c: [1]}\nd: yes", "", None, "a: {c: [2]}"], ("a.b", "3"))
    assert to_python(found) == {"a": {"b": 3, "c": [2]}, "d": True}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (("a", "TRUE"), {"a": True}),
        (("a", False), {"a": False}),
        (("a", "true", "string"), {"a": "true"}),
        (("a", "null"), {"a": None}),
        (("a", "007"), {"a": "007"}),
        (("a", "1.5"), {"a": "1.5"}),
        (("a", ""), {"a": ""}),
        (("a\\.b.c", "x\\,y"), {"a.b": {"c": "x,y"}}),
        (("a[1].b", "-2"), {"a": [None, {"b": -2}]}),
        (("a[0][0]", "x"), {"a": [["x"]]}),
        (("a", "1,b=2"), {"a": 1, "b": 2}),
        (("a", "{x,true}"), {"a": ["x", True]}),
        (("a", ["x", "2"]), {"a": ["x", 2]}),
        (("a.b", "[1, 2]", "literal"), {"a.b": [1, 2]}),
    ],
)
def test_set_syntax(entry, expected):
    assert to_python(merged([], entry)) == expected


@pytest.mark.parametrize("gap", [HIDDEN, Unknown((ORIGIN,)), "a: [", "- a"])
def test_an_unseen_file_hides_all_but_what_comes_later(gap):
    found = merged(["early: true", gap, "crds: {keep: true}"], ("crds.enabled", "false"))
    assert dig(found, "crds", "enabled") == FALSE
    assert dig(found, "crds", "keep") == TRUE
    for path in (["early"], ["crds", "other"], ["never"]):
        assert isinstance(dig(found, *path), Opaque)
        assert dig(found, *path).origins


def test_an_opaque_part_hides_only_its_own_key():
    found = merged([joined(["host: ", HIDDEN, "\ninstallCRDs: true\n"])], ("token", HIDDEN))
    assert dig(found, "installCRDs") == TRUE
    assert dig(found, "absent") == NULL
    assert dig(found, "host").origins == dig(found, "token").origins == (ORIGIN,)


def test_an_opaque_name_hides_what_it_may_reach():
    found = merged(["a: {b: 1}\nc: true"], (joined(["a.", HIDDEN]), "2"))
    assert isinstance(dig(found, "a", "b"), Opaque)
    assert dig(found, "c") == TRUE
    assert isinstance(dig(merged(["c: true"], (HIDDEN, "2")), "c"), Opaque)


def test_secrets_stay_marked():
    secret = String("key: hush", sensitive=True)
    found = merged(["a: 1", secret], ("token", String("hush", sensitive=True)))
    marks = [dig(found, key).sensitive for key in ("a", "key", "token")]
    assert marks == [False, True, True]


def test_many_entries_on_top_of_an_opaque_file():
    found = merged([HIDDEN], *[(f"a.k{n}", "true") for n in range(500)])
    assert dig(found, "a", "k0") == TRUE


def test_no_entry_raises():
    chance = random.Random(3)
    words = [*"ab.,=[]{}\\01-", "99999999", "null", HIDDEN]
    for _ in range(3000):
        texts = [joined(chance.choices(words, k=chance.randint(0, 6))) for _ in range(4)]
        mode = chance.choice([None, "string", "literal", HIDDEN])
        assert isinstance(merged(["a: [1]"], (*texts[:2], mode), texts[2:]), (Map, Opaque))
