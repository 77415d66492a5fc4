"""The evaluator against what `terraform console` said; scripts/record_console.py asks it."""

import json
from itertools import groupby

import pytest

from tests.lang import console

RECORDED = json.loads(console.RECORD.read_text())
# Terraform refuses these. We let them pass, which can hide a failure but never invents one.
LENIENT = {
    "contains([null], null)",  # as from Terraform 1.16
    'yamldecode("k: {<<: [{a: 1}, {a: 2, b: 2}]}").k',  # as from OpenTofu 1.12
    "distinct(tolist([sensitive([]), var.any, var.tuple]))",
    'fileset("files", "{deep/er/c,a}.yaml")',
    'merge({c = "", b = " é\\n", a = "b"}, tostring(null))',
    "setsubtract(var.any, [var.any, var.set])",
    "tolist([{a = 1}, null])",
    "tolist([{a = 1}, var.any])",
    "tomap({a = {x = null}, b = {x = {y = 1}}})",
}
DIFFERENT = {
    "pow(2, 1.5)": "Go's floats differ from C's in the last bit",
    "tomap(tomap({b = tomap({c = 1, a = 1.5, b = 2}), a = var.any, c = var.object}))": (
        "beside an untyped unknown, Terraform prefers the map's element type"
    ),
    "sort(var.tuple)": "Terraform keeps the length of an unknown tuple",
    "var.tuple[*]": "Terraform keeps the type of an unknown tuple",
}


def family(expression):
    name = expression.partition("(")[0]
    return name if name.replace("::", "").isidentifier() else "other"


FAMILIES = {name: list(group) for name, group in groupby(sorted(RECORDED, key=family), key=family)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("console")
    console.write_files(path)
    return path


@pytest.mark.parametrize("name", FAMILIES)
def test_same_as_terraform(name, folder):
    compared = [one for one in FAMILIES[name] if one not in LENIENT and one not in DIFFERENT]
    ours = {expression: console.outcome(expression, folder) for expression in compared}
    assert ours == {expression: RECORDED[expression] for expression in compared}


def test_exceptions_are_still_needed(folder):
    assert {RECORDED[expression] for expression in LENIENT} == {"error"}
    for expression in [*LENIENT, *DIFFERENT]:
        assert console.outcome(expression, folder) not in ("error", RECORDED[expression])
