import json

import pytest

from tests.builders import RANDOM, findings_of, release, verdicts
from tests.editing import edited

RULE, APP = "helm-set-syntax", "helm_release.app"


def with_set(name, value, more=""):
    return release(
        rest=f"set = [{{ name = {json.dumps(name)}, value = {json.dumps(value)}{more} }}]"
    )


# What the provider did with each was recorded.
@pytest.mark.parametrize(
    ("name", "value", "severity"),
    [
        ("k", "a,b", "error"),
        ("k", "a, b", "error"),
        ("k", "a,,", "error"),
        ("k", "a,b.c", "error"),
        ("k", "{a", "error"),
        ("k", "{a}b", "error"),
        ("k", "{{ .x }}", "error"),
        ("k", '{"a":{"b":1}}', "error"),
        ("k[x]", "a", "error"),
        ("k", "tier=web,zone=east", "warning"),
        ("k", "Hello, world.", "warning"),
        ("k", "a,b[0]", "warning"),
        ("k", '{"a":1,"b":2}', "warning"),
        ("k", "${random_id.r.hex},${random_id.r.id}", "warning"),
        ("service.annotations.example.com/team", "a", "warning"),
        ("service.annotations.example\\.com/team", "a", None),
        ("podLabels.team", "a", None),
        ("k", "a\\,b", None),
        ("k", "{a,b}", None),
        ("k[0].a", "${random_id.r.hex}", None),
    ],
)
def test_entries(name, value, severity, tmp_path):
    expected = [(severity, RULE, APP)] if severity else []
    assert verdicts(tmp_path, RANDOM + with_set(name, value)) == expected


def test_a_literal_has_no_such_syntax(tmp_path):
    assert verdicts(tmp_path, with_set("k", "a,b", ', type = "literal"')) == []


@pytest.mark.parametrize(
    "text",
    [
        with_set("k", "a,b"),
        with_set("annotations.example.com/team", "a"),
        release(rest='set_sensitive = [{ name = "k", value = join(",", ["a", "b"]) }]'),
    ],
)
def test_the_edit_mends_it(text, tmp_path):
    assert verdicts(tmp_path, edited(findings_of(tmp_path, text))) == []


def test_an_entry_that_may_be_switched_off_is_not_judged(tmp_path):
    rest = 'set = var.on ? [{ name = "k", value = "a,b" }] : []'
    assert verdicts(tmp_path, 'variable "on" {}' + release(rest=rest)) == []
