"""Variables: their types, and which of many values wins."""

import json

import pytest

from tests.config.loading import loaded, showing
from tests.support import PROVIDER, found, report, write
from tfk8s_doctor.config.inputs import constant
from tfk8s_doctor.hcl.native import parse_expression
from tfk8s_doctor.lang.constraints import read_constraint
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.values import Opaque, from_python, to_python
from tfk8s_doctor.model.errors import InputError

ROOT = {"main.tf": PROVIDER + 'variable "a" { default = "default" }\n' + showing("var.a")}
WEAKEST_FIRST = [
    "terraform.tfvars",
    "terraform.tfvars.json",
    "a.auto.tfvars.json",
    "b.auto.tfvars",
    "c.auto.tfvars.json",
]


def setting(name):
    return json.dumps({"a": name}) if name.endswith(".json") else f'a = "{name}"\n'


def value_of_a(folder, *arguments, env=None):
    [(_, _, address)] = found(report(folder, *arguments, env=env))
    return address.split('"')[1]


def test_each_source_beats_those_before_it(tmp_path):
    write(tmp_path, ROOT | {"example.tfvars": setting("never")})
    assert value_of_a(tmp_path) == "default"
    env = {"TF_VAR_a": "environment"}
    assert value_of_a(tmp_path, env=env) == "environment"
    for name in WEAKEST_FIRST:
        assert value_of_a(write(tmp_path, {name: setting(name)}), env=env) == name
    assert value_of_a(tmp_path, "--var", "a=option", env=env) == "option"


@pytest.mark.parametrize(
    ("options", "winner"),
    [
        ("--var a=1 --var-file x.tfvars", "x.tfvars"),
        ("--var-file x.tfvars --var a=1", "1"),
        ("--var a=1 --var-file=y.json --var=a=2=3 --var other=4", "2=3"),
        ("--var-file y.json --var a=1 --var-file x.tfvars --var-file y.json", "y.json"),
    ],
)
def test_options_apply_in_their_order(options, winner, tmp_path):
    write(tmp_path, ROOT | {name: setting(name) for name in ("x.tfvars", "y.json")})
    assert value_of_a(tmp_path, *options.split()) == winner


def test_a_variable_file_is_looked_for_here_and_then_in_the_root(tmp_path):
    write(tmp_path / "root", ROOT | {"x.tfvars": setting("root")})
    assert value_of_a(tmp_path, "root", "--var-file", "x.tfvars") == "root"
    write(tmp_path, {"x.tfvars": setting("here")})
    assert value_of_a(tmp_path, "root", "--var-file", "x.tfvars") == "here"


@pytest.mark.parametrize(
    ("declared", "text", "value"),
    [
        ("", "[1]", "[1]"),
        ("type = string", '"a"', '"a"'),
        ("type = any", "[1]", [1]),
        ("type = map(string)", '{ a = "b" }', {"a": "b"}),
        ("type = list(string)", '["a"]', ["a"]),
    ],
)
def test_the_type_decides_whether_text_is_parsed(declared, text, value, tmp_path):
    files = {"main.tf": f'variable "a" {{ {declared} }}'}
    assert to_python(loaded(tmp_path, files, f"a={text}").inputs["a"]) == value
    assert to_python(loaded(tmp_path, files, env={"TF_VAR_a": text}).inputs["a"]) == value


def test_a_json_variable_file_holds_no_templates(tmp_path):
    root = loaded(tmp_path, ROOT | {"terraform.tfvars.json": '{"a": "${x}"}'})
    assert to_python(root.inputs["a"]) == "${x}"


def test_an_encrypted_variable_file_may_set_anything(tmp_path):
    root = loaded(tmp_path, ROOT | {"terraform.tfvars": b"\0GITCRYPT\0\x80\x81"})
    assert isinstance(root.inputs["a"], Opaque)


@pytest.mark.parametrize(("nullable", "value"), [("true", "null"), ("false", "default")])
def test_null_gives_the_default_only_if_it_is_not_allowed(nullable, value, tmp_path):
    declared = f'variable "a" {{\ndefault = "default"\nnullable = {nullable}\n}}\n'
    files = {"main.tf": PROVIDER + declared + showing('coalesce(var.a, "null")')}
    assert value_of_a(write(tmp_path, files | {"terraform.tfvars": "a = null"})) == value


def converted(written, given):
    constraint = read_constraint(parse_expression(written, ""), constant)
    return to_python(constraint.apply(constant(parse_expression(given, ""))))


@pytest.mark.parametrize(
    ("written", "given", "value"),
    [
        ("number", '"1"', 1),
        ("set(string)", '["b", 1, "b"]', ["1", "b"]),
        ("list", '[1, "a"]', ["1", "a"]),
        ("object({ a = optional(string) })", "{ stray = 1 }", {"a": None}),
        ('object({ a = optional(string, "x") })', "{ a = null }", {"a": "x"}),
        ('object({ a = optional(string, "x") })', "null", None),
        ("object({ a = optional(object({ b = optional(any, 1) }), {}) })", "{}", {"a": {"b": 1}}),
        ("object({ a = optional(object({ b = optional(number, 1) })) })", "{}", {"a": None}),
        ("map(object({ a = optional(bool, true) }))", "{ k = {} }", {"k": {"a": True}}),
        ("list(object({ a = optional(number, 1) }))", "[{}, { a = 2 }]", [{"a": 1}, {"a": 2}]),
        ("tuple([string, object({ a = optional(number, 1) })])", "[1, {}]", ["1", {"a": 1}]),
    ],
)  # fmt: skip
def test_types_and_optional_attributes(written, given, value):
    assert converted(written, given) == value
    assert to_python(constant(parse_expression(f"convert({given}, {written})", ""))) == value


@pytest.mark.parametrize(
    ("written", "given"),
    [("number", '"a"'), ("object({ a = string })", "{}"), ("tuple([string])", "[]")],
)
def test_a_value_that_does_not_fit(written, given):
    with pytest.raises(EvalError):
        converted(written, given)


@pytest.mark.parametrize("written", ["strng", "set", "list(string, 1)", "object({ (a) = bool })"])
def test_what_is_no_type(written):
    with pytest.raises(InputError) as refusal:
        converted(written, "null")
    assert refusal.value.span


def test_an_object_that_we_know_in_part_is_filled_in_and_converted():
    written = "object({ a = string, b = object({ c = optional(number, 1) }), d = bool, e = any })"
    known = {"a": from_python(7), "b": from_python({}), "d": from_python([])}
    constraint = read_constraint(parse_expression(written, ""), constant)
    result = constraint.apply(Opaque("merged", (), member=known.get))
    assert [to_python(result.member(name)) for name in "ab"] == ["7", {"c": 1}]
    assert [result.member(name) for name in "de"] == [None, None]
