import copy
from dataclasses import replace

import pytest

from tests.differential.cases import holder, sample
from tests.differential.mutations import places
from tests.kube.validation.examples import builtin_examples, custom_examples
from tests.rules.manifests import OPAQUE, WIDGET, value_of
from tfk8s_doctor.kube.builtin.definitions import schema_of
from tfk8s_doctor.kube.builtin.kinds import builtin_kinds
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.validation.apply_method import ApplyMethod
from tfk8s_doctor.kube.validation.validate import validate

PLAIN, SERVER_SIDE = ApplyMethod(), ApplyMethod(server_side=True)
MANIFEST = ApplyMethod(converts=True, drops_nulls=True, server_side=True)
SCHEMA, VALUES = custom_examples()


def builtin(manifest, apply_method=PLAIN, sensitive=False):
    gvk = GroupVersionKind.of(manifest["apiVersion"], manifest["kind"])
    body = replace(value_of(manifest), sensitive=sensitive)
    return list(
        validate(
            body, gvk, schema_of(builtin_kinds()[gvk].schema, None), apply_method
        ).refusals.values()
    )


def custom(fields, schema=SCHEMA, apply_method=PLAIN):
    body = value_of({"metadata": {"name": "x"}, **fields})
    return validate(body, WIDGET, KindSchema.from_crd(schema), apply_method)


def ruled(rule, **fields):
    spec = {"type": "object", "properties": fields, "x-kubernetes-validations": [{"rule": rule}]}
    return {"type": "object", "properties": {"spec": spec}}


def test_built_in_kinds():
    """The examples are those of a 1.34 server."""
    found = {
        line: [path_text(r.path) for r in builtin(manifest) if 34 in (r.releases or [34])]
        for line, manifest, _ in builtin_examples()
    }
    assert found == {line: [blamed] if blamed else [] for line, _, blamed in builtin_examples()}


def test_custom_kinds():
    for name, value, is_refused in VALUES:
        verdict = custom({name: value})
        kinds = {refusal.kind for refusal in verdict.refusals.values()} - {"dropped-field"}
        assert (bool(kinds), verdict.unchecked) == (is_refused, []), (name, value)


@pytest.mark.parametrize(
    "kind",
    "Deployment StatefulSet CronJob Service Ingress RoleBinding CustomResourceDefinition".split(),
)
def test_a_value_that_we_cannot_see_satisfies_everything(kind):
    for path, _ in places(sample(kind, "x")):
        if path[0] not in ("apiVersion", "kind"):
            manifest = sample(kind, "x")
            holder(manifest, path)[path[-1]] = OPAQUE
            assert builtin(manifest, SERVER_SIDE) == [], path


def test_so_it_does_in_a_custom_kind():
    for name, value, _ in (row for row in VALUES if not row[2] and "pruned" not in str(row[1])):
        for path, _ in places({name: value}):
            fields = {name: copy.deepcopy(value)}
            holder(fields, path)[path[-1]] = OPAQUE
            assert custom(fields).refusals == {}, (name, path)


def test_no_message_shows_a_sensitive_value():
    for line, manifest, _ in builtin_examples():
        hidden = {
            value
            for _, value in places(manifest)
            if value in ("my_settings", "blue team", "always")
        }
        for refusal in builtin(manifest, sensitive=True):
            assert not any(text in refusal.message + refusal.advice for text in hidden), line


def test_each_way_of_sending_has_its_own_conversions():
    manifest = sample("Deployment", "x")
    container = manifest["spec"]["template"]["spec"]["containers"][0]
    container |= {"imagePulPolicy": "Always", "env": [{"name": "A", "value": 1}, {"name": "A"}]}

    def kinds(apply_method):
        return {refusal.path[5:]: refusal.kind for refusal in builtin(manifest, apply_method)}

    twice, number, stray = ("env", 1), ("env", 0, "value"), ("imagePulPolicy",)
    assert kinds(PLAIN) == {number: "wrong-type", stray: "dropped-field"}
    assert kinds(SERVER_SIDE) == {number: "wrong-type", stray: "stray-field", twice: "invalid"}
    assert kinds(MANIFEST) == {twice: "invalid"}


def test_a_field_of_a_later_release_may_be_the_one_that_is_needed():
    manifest = sample("Deployment", "x")
    manifest["spec"]["template"]["spec"]["containers"][0]["env"][1]["valueFrom"] = {"vaultRef": {}}
    assert builtin(manifest, SERVER_SIDE) == []


@pytest.mark.parametrize(
    ("size", "apply_method", "kinds"),
    [
        (261_000, ApplyMethod(last_applied=True), []),
        (263_000, ApplyMethod(last_applied=True), ["too-large-to-copy"]),
        (1 << 20, PLAIN, []),
        ((1 << 20) + 1, PLAIN, ["too-large"]),
    ],
)
def test_sizes(size, apply_method, kinds):
    manifest = sample("ConfigMap", "x") | {"data": {"a": "x" * size}, "binaryData": None}
    assert [refusal.kind for refusal in builtin(manifest, apply_method)] == kinds


def test_a_rule_runs_beside_a_gap_that_it_does_not_read():
    schema = ruled("self.a > 0", a={"type": "integer"}, b={"type": "string"})
    assert custom({"spec": {"a": 0, "b": OPAQUE}}, schema).refusals


@pytest.mark.parametrize("rule", ["self.a == self.b", "self.a in [self.b]", "!(self.a != self.b)"])
@pytest.mark.parametrize("other", [1, 2])
def test_a_rule_that_compares_objects_sees_the_fields_that_it_does_not_name(rule, other):
    inner = {"type": "object", "properties": {"n": {"type": "integer"}}}
    verdict = custom({"spec": {"a": {"n": 1}, "b": {"n": other}}}, ruled(rule, a=inner, b=inner))
    assert (bool(verdict.refusals), verdict.unchecked) == (other != 1, [])


def test_a_rule_that_compares_objects_stops_at_a_gap():
    inner = {"type": "object", "properties": {"name": {"type": "string"}}}
    schema = ruled("self.a == self.b", a=inner, b=inner)
    assert custom({"spec": {"a": {"name": "x"}, "b": {"name": "y"}}}, schema).refusals
    assert not custom({"spec": {"a": {"name": "x"}, "b": {"name": OPAQUE}}}, schema).refusals


@pytest.mark.parametrize(
    "rule",
    [
        "quantity(self.a).isInteger()",
        "self.?a.orValue('') == ''",
        "self.a.matches('(')",
        "(((",
        "[self.a]" + ".map(x, x + x + x + x)" * 30 + ".size() == 0",
    ],
)
def test_a_rule_that_cannot_be_evaluated_is_unchecked(rule, capfd):
    verdict = custom({"spec": {"a": "x"}}, ruled(rule, a={"type": "string"}))
    assert (verdict.refusals, len(verdict.unchecked)) == ({}, 1)
    assert capfd.readouterr().err == ""


def test_a_rule_has_a_limit_of_steps(monkeypatch):
    monkeypatch.setattr("tfk8s_doctor.kube.validation.cel.MOST_STEPS", 200)
    schema = ruled(
        "self.a.all(x, self.a.all(y, x < y))", a={"type": "array", "items": {"type": "integer"}}
    )
    assert custom({"spec": {"a": [1, 2]}}, schema).refusals
    assert custom({"spec": {"a": list(range(9))}}, schema).unchecked


def test_nested_defaults_and_alternatives_do_not_multiply(monkeypatch):
    monkeypatch.setattr("tfk8s_doctor.kube.validation.decoding.MOST_DEFAULTS", 100)
    node, choice = {"type": "string"}, {"maxLength": 0}
    for _ in range(30):
        items = {"type": "object", "properties": {"a": node}}
        node, choice = {"type": "array", "default": [{}, {}], "items": items}, {"anyOf": [choice]}
    schema = {"type": "object", "properties": {"a": node, "b": {"type": "string", **choice}}}
    assert list(custom({"b": "x"}, schema).refusals) == [("b",)]


def test_a_default_that_we_cannot_see_fills_a_required_field():
    fields = {"a": {"type": "string", "default": OPAQUE, "enum": ["x", OPAQUE]}}
    schema = {"type": "object", "required": ["a"], "properties": fields}
    assert custom({}, schema).refusals == custom({"a": "y"}, schema).refusals == {}


@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        ("string(self.on) == 'true'", True),
        ("string(self.on) == 'True'", False),
        ("string(self.size) == '3'", True),
        ("type(self.zones[0]) == string", True),
        ("self.zones == ['b', 'a']", True),
        ("self.zones != ['b', 'a']", False),
        ("self.zones == ['b', 'c']", False),
        ("self.steps == ['b', 'a']", False),
    ],
)
def test_cel_as_the_server_runs_it(rule, holds):
    words = {"type": "array", "items": {"type": "string"}}
    zones = words | {"x-kubernetes-list-type": "set"}
    schema = ruled(rule, on={"type": "boolean"}, size={"type": "integer"}, zones=zones, steps=words)
    spec = {"on": True, "size": 3, "zones": ["a", "b"], "steps": ["a", "b"]}
    verdict = custom({"spec": spec}, schema)
    assert (not verdict.refusals, verdict.unchecked) == (holds, [])
