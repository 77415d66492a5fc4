"""What is said about each fault. tests/differential holds the verdicts against Terraform's."""

from dataclasses import replace

import pytest

from tests.rules.manifests import (
    OPAQUE,
    check,
    deployment,
    value_of,
    widget,
)
from tfk8s_doctor.kube.contents.fields import field_faults
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.lang.types import STRING, list_of
from tfk8s_doctor.lang.values import NULL, Opaque, String, Unknown


def test_no_secret_is_quoted():
    secret = String("7770m", sensitive=True)
    problems = [
        *deployment({"resources": {"limits": {"cpu": replace(secret, text="7770.0")}}}),
        *deployment({"resources": {"limits": {"cpu": "7770.0"}}}, sensitive=True),
        *deployment({"args": secret, "tty": secret}),
        *check("v1 Secret", {"data": {"a": "7770\n", "b": "7770!"}, "stringData": {"c": "7770"}}),
        *check("v1 Secret", {}, computed=[secret]),
    ]
    assert len(problems) == 9
    for problem in problems:
        assert "7770" not in f"{problem.message} {problem.advice} {problem.replacement}"


def test_opaque_values_cause_no_error():
    for opaque in (OPAQUE, Opaque("list", (), list_of(STRING)), Opaque("text", (), STRING, True)):
        container = {"args": opaque, "resources": {"limits": {"cpu": opaque}}, "tty": opaque}
        assert deployment(container, {"volumes": [opaque], "nodeSelector": opaque}) == []
    assert [p.severity for p in check("v1 Secret", {"stringData": OPAQUE})] == ["warning"]


def test_without_a_schema_only_metadata_and_unknown_lists_are_checked():
    body = {
        "metadata": {"name": "a", "lables": {}},
        "spec": {"a": None, "b": Unknown((), list_of(STRING))},
    }
    assert [(p.path, p.kind) for p in widget(None, body)] == [
        (("metadata", "lables"), "stray-field"),
        (("spec", "b"), "unknown-collection"),
    ]


@pytest.mark.parametrize(
    "unread", [OPAQUE, {"type": OPAQUE}, {"type": "object", "properties": OPAQUE}]
)
def test_a_part_of_a_crd_that_we_cannot_read_takes_anything(unread):
    schema = {"type": "object", "properties": {"spec": unread}}
    assert widget(schema, {"spec": {"a": None, "b": Unknown((), list_of(STRING))}}) == []
    assert widget(unread, {"spec": {"a": None, "b": Unknown((), STRING)}}) == []


def test_a_live_schema_reads_as_the_shipped_one():
    """OpenAPI 3 gives a quantity no type."""
    quantity = "io.k8s.apimachinery.pkg.api.resource.Quantity"
    gvk = GroupVersionKind("node.k8s.io", "v1", "RuntimeClass")
    schemas = {
        quantity: {"oneOf": [{"type": "string"}, {"type": "number"}]},
        "io.k8s.api.node.v1.RuntimeClass": {
            "type": "object",
            "properties": {"size": {"allOf": [{"$ref": f"#/components/schemas/{quantity}"}]}},
            "x-kubernetes-group-version-kind": [gvk._asdict()],
        },
    }
    schema = KindSchema.from_openapi({"components": {"schemas": schemas}}, gvk)
    (problem,) = field_faults(value_of({"size": "2048Mi"}), gvk, schema, NULL)
    assert problem.replacement == '"2Gi"'
