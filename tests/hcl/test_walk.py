import pytest

from tfk8s_doctor.hcl.native import parse_expression
from tfk8s_doctor.hcl.walk import as_traversal, chains, children, references
from tfk8s_doctor.model.span import Span


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a.b["c"][0].d', [("a", "b", "c", 0, "d")]),
        ("a.b[c.d].e", [("a", "b"), ("c", "d")]),
        ("a.b[*].c[d]", [("a", "b"), ("d",)]),
        ("a[true]", [("a",)]),
        ("f(a).b", [("a",)]),
        ("{ a = b, (c) = -d }", [("b",), ("c",), ("d",)]),
        ("[[for x in x : x.a if y], x.b]", [("x",), ("y",), ("x", "b")]),
        ("{ for k, v in m : k => [for w in v : [w, k, z]] }", [("m",), ("z",)]),
        ('"%{ for x in a }${x}${b}%{ endfor }${x}"', [("a",), ("b",), ("x",)]),
        ("a ? b + c : null", [("a",), ("b",), ("c",)]),
    ],
)
def test_references(text, expected):
    assert [found.steps for found in references(parse_expression(text, ""))] == expected


def test_a_reference_spans_its_static_steps():
    first, _ = references(parse_expression("1 + a.b[c].d", "f"))
    assert first.span == Span("f", 1, 5, 1, 8)


def test_a_long_chain_does_not_recurse():
    assert len(references(parse_expression(" || ".join(["a"] * 1500), ""))) == 1500


@pytest.mark.parametrize(
    ("text", "expected"),
    [('a.b["c"].0', ("a", "b", "c", 0)), ("a[b]", None), ("f().a", None), ('"a"', None)],
)
def test_as_traversal(text, expected):
    assert as_traversal(parse_expression(text, "")) == expected


def test_children_come_in_written_order():
    loop = parse_expression("{ for x in a : b => c if d }", "")
    assert [child.name for child in children(loop)] == ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a.b[c.d]["e"][0]', [("a b computed e 0", ""), ("c d", "")]),
        ("a.b[*].c[*].d", [("a b splat c splat d", "")]),
        ("f(a.b).c", [("a b", "")]),
        ("a.b ? c.d : 1", [("a b", "deciding"), ("c d", "skippable")]),
        ("try(a.b || c.d)", [("a b", "deciding tried"), ("c d", "skippable tried")]),
        ("[for a in a.b : [a.c, d.e]]", [("a b", ""), ("d e", "skippable")]),
    ],
)
def test_chains_with_their_guards(text, expected):
    assert [
        (" ".join(str(s.kind if s.value is None else s.value) for s in steps), " ".join(sorted(by)))
        for steps, _, by in chains(parse_expression(text, "main.tf"))
    ] == expected
