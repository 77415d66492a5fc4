"""What Terraform cannot show: opaque and presumed values, line maps, limits, and OpenTofu's own."""

import base64
import gzip
from dataclasses import replace

import pytest

from tests.lang import console
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions import patterns
from tfk8s_doctor.lang.types import STRING
from tfk8s_doctor.lang.values import (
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
X = Opaque("x", (ORIGIN,))
NAME = Opaque("name", (ORIGIN,), STRING)
UNSET = Unknown((console.ORIGIN,), presumed=True)


@pytest.fixture
def run(tmp_path):
    def evaluate(expression, **files):
        console.write_files(tmp_path, files)
        return console.evaluate(expression, tmp_path, x=X, name=NAME, unset=UNSET)

    return evaluate


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('merge(var.x, {kind = "A"}).kind', "A"),
        ('merge(merge(var.x, {kind = "A"}), {b = 1}).kind', "A"),
        ('lookup(merge(var.x, {kind = "A"}), "kind", "B")', "A"),
        ('merge(var.unset, {kind = "A"}).kind', "A"),
        ("length([var.x, var.any])", 2),
        ('coalesce("a", var.x)', "a"),
        ('contains([var.x, "a"], "a")', True),
        ("contains([var.name], var.name)", True),
        ("tostring(var.x) == var.x", True),
        ("lower(var.name) == lower(var.name)", True),
        ('format("%s-%s", var.name, "a") == "${var.name}-a"', True),
        ('join("-", [var.name, "a"]) == "${var.name}-a"', True),
        ('replace("A-a", "A", var.name) == "${var.name}-a"', True),
        ('coalesce("a-${var.name}", var.string) == "a-${var.name}"', True),
        ('startswith("kube-${var.name}", "kube")', True),
        ("yamldecode(yamlencode({a = [var.x], b = 1})).b", 1),
        ("yamldecode(yamlencode({a = [var.x]})).a[0] == var.x", True),
        ('jsondecode(jsonencode({a = "n-${var.name}"})).a == "n-${var.name}"', True),
        ('yamldecode(jsonencode(merge(var.x, {kind = "A"}))).kind', "A"),
        ('yamldecode("a:\\n  ${indent(2, yamlencode({b = var.x, c = 1}))}").a.c', 1),
        ('yamldecode(trimspace("\\nkind: A\\nname: ${var.name}\\n")).kind', "A"),
        ('yamldecode(replace("kind: K\\nname: ${var.name}\\n", "K", "A")).kind', "A"),
        ('yamldecode(split("---", "a: ${var.name}\\n---\\nkind: A")[1]).kind', "A"),
        ('provider::k8s::manifest_decode(provider::k8s::manifest_encode('
         '{apiVersion = "v1", kind = "A", metadata = var.x})).metadata == var.x', True),
        ('cidrcontains("10.0.0.0/8", "10.1.0.0/16")', True),
        ('cidrcontains("10.0.0.0/8", "11.0.0.1")', False),
        ('urldecode("a+b%2F")', "a b/"),
        (f'base64gunzip("{base64.b64encode(gzip.compress(b"a", mtime=0)).decode()}")', "a"),
        ('core::upper("a")', "A"),
    ],
)  # fmt: skip
def test_known(run, expression, expected):
    assert run(expression) == from_python(expected)


@pytest.mark.parametrize(
    "expression",
    [
        'merge({kind = "A"}, var.x).kind',
        "merge({a = var.string}, var.x).a",
        'lookup(var.x, "a", var.string)',
        'lookup({a = var.string}, var.name, "b")',
        "coalesce(var.x, var.string)",
        "element([var.string], var.x)",
        "concat(var.x, [var.string])",
        "flatten([var.x, [var.string]])",
        "alltrue([var.x, var.bool])",
        'length(toset([var.name, "a"]))',
        'split(",", "a,${var.name}")',
        'replace("a${var.name}", "ab", "c") == "ac"',
        'yamldecode("a: [${var.name}")',
        "yamldecode(var.name)",
        'jsondecode("{${var.name}}")',
        "file(var.name)",
        'coalesce(var.unset, "a")',
        'compact([var.unset, "a"])',
        'coalescelist(var.unset, ["a"])',
        'lookup(var.unset, "a", "b")',
    ],
)
def test_opaque(run, expression):
    assert isinstance(run(expression), Opaque)


@pytest.mark.parametrize(
    "expression",
    [
        "upper(var.unset)",
        "jsonencode({a = var.unset})",
        'format("%s%s", var.name, var.string)',
        'yamldecode("a: ${var.name}\\nb: ${var.string}")',
        "merge(var.x, var.any)",
        "coalesce(var.string, var.x)",
    ],
)
def test_unknown(run, expression):
    result = run(expression)
    assert isinstance(result, Unknown)
    assert not result.presumed
    assert result.origins == (console.ORIGIN,)


def test_two_unknowns_are_not_the_same():
    assert replace(UNSET) != UNSET


@pytest.mark.parametrize("expression", ["timestamp()", "uuid()", 'bcrypt("a")'])
def test_no_order_of_applies_makes_it_known(run, expression):
    result = run(expression)
    assert isinstance(result, Unknown)
    assert [(origin.kind, origin.waits_for) for origin in result.origins] == [("function", ())]


@pytest.mark.parametrize(
    "expression",
    [
        "no_such_function(1)",
        'provider::aws::arn_parse("a")',
        "plantimestamp()",
        'base64gzip("a")',
        'file("../outside")',
        'fileexists("../outside")',
        'fileset(".", "../*")',
        'format("%999999999s", "a")',
        'indent(1e12, "a\\nb")',
        "setproduct(range(1000), range(1000), range(1000))",
        'replace(format("%99999s", ""), " ", format("%99999s", ""))',
    ],
)
def test_what_we_cannot_compute_says_why(run, expression):
    result = run(expression)
    assert isinstance(result, Opaque)
    assert [origin.kind for origin in result.origins] == ["function"]


def test_a_pattern_that_backtracks_is_given_up(run, monkeypatch):
    monkeypatch.setattr(patterns, "MOST_SECONDS", 0.05)
    assert isinstance(run(f'regexall("^(a|aa)+$", "{"a" * 80}b")'), Opaque)


def test_pathexpand(run, monkeypatch):
    monkeypatch.setenv("HOME", "/home/someone")
    assert run('pathexpand("~/.kube/config")') == String("/home/someone/.kube/config")


@pytest.mark.parametrize(
    "expression",
    [
        'yamldecode(split("---", file("a"))[1])',
        'yamldecode(trimspace(split("\\n---\\n", replace(file("a"), "B", "C"))[1]))',
        'yamldecode(split("---", templatefile("a", {}))[1])',
        'provider::kubernetes::manifest_decode_multi(file("a"))[1]',
    ],
)
def test_a_decoded_value_points_into_its_file(run, tmp_path, expression):
    text = "apiVersion: v1\nkind: A\nmetadata: {}\n---\n\napiVersion: v1\nkind: B\nmetadata: {}\n"
    span = run(f"{expression}.kind", a=text).span
    assert (span.path, span.line) == (str(tmp_path / "a"), 7)


def test_template_variables_that_we_know_in_part(run):
    result = run('yamldecode(templatefile("a", merge(var.x, {kind = "A"})))', a="- ${kind}\n- ${b}")
    assert isinstance(result, Seq)
    assert result.items[0] == String("A")
    assert isinstance(result.items[1], Opaque)


def test_opaque_parts_in_quotes(run):
    result = run('jsondecode("{\\"a\\": \\"n-${var.name}\\", \\"b\\": ${var.name}}")')
    assert isinstance(result, Map)
    assert to_python(result) == {"a": joined(["n-", NAME]), "b": NAME}


@pytest.mark.parametrize(
    "expression",
    [
        'file(sensitive("hunter2"))',
        'tonumber(sensitive("hunter2"))',
        'lookup({}, sensitive("hunter2"))',
        'yamldecode(sensitive("a: *hunter2"))',
        'jsondecode(sensitive("hunter2"))',
        'regex(sensitive("(hunter2"), "")',
        'templatestring(sensitive("$${hunter2}"), {})',
        'templatefile("a", {key = sensitive("hunter2")})',
        'templatefile("a", sensitive({key = "hunter2"}))',
        'templatefile(sensitive("hunter2"), {})',
    ],
)
def test_no_error_quotes_a_secret(run, expression):
    with pytest.raises(EvalError) as caught:
        run(expression, a="${{}[key]}")
    assert "hunter2" not in caught.value.message + str(caught.value)
