"""What is said about each fault. tests/differential holds the verdicts against Terraform's."""

from dataclasses import replace

import pytest

from tfk8s_doctor.kube.assumed import AssumedCluster
from tfk8s_doctor.kube.contents import field_problems, scope_problems, shape_problems
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.lang.types import DYNAMIC, STRING, list_of
from tfk8s_doctor.lang.values import NULL, Map, Opaque, Origin, Seq, String, Unknown, from_python

METADATA = {"name": "web", "namespace": "default"}
OPAQUE = Opaque("var.x", ())
WIDGET = GroupVersionKind("example.com", "v1", "Widget")
CONTAINER = "spec.template.spec.containers[0]"


def value_of(data):
    if isinstance(data, dict):
        return Map({key: value_of(item) for key, item in data.items()})
    if isinstance(data, list):
        return Seq(tuple(map(value_of, data)))
    return data if hasattr(data, "sensitive") else from_python(data)


def check(kind, body, computed=None, version=None, sensitive=False):
    gvk = GroupVersionKind.of(*kind.split())
    manifest = replace(value_of({"metadata": METADATA, **body}), sensitive=sensitive)
    return field_problems(manifest, gvk, AssumedCluster(version).schema(gvk), value_of(computed))


def deployment(container=None, pod=None, **options):
    spec = {"containers": [{"name": "web", **(container or {})}], **(pod or {})}
    return check("apps/v1 Deployment", {"spec": {"template": {"spec": spec}}}, **options)


def widget(schema, body):
    schema = None if schema is None else KindSchema.from_crd(schema)
    return field_problems(value_of({"metadata": METADATA, **body}), WIDGET, schema, NULL)


@pytest.mark.parametrize(
    ("manifest", "message", "advice"),
    [
        (None, "The manifest is null, not an object.", "count"),
        ("kind: Pod", "The manifest is a string, not an object.", "yamldecode"),
        (
            Opaque("text", (), STRING, True),
            "The manifest is a string, not an object.",
            "yamldecode",
        ),
        ([{"kind": "Pod"}], "The manifest is a list, not an object.", "for_each"),
        ({"apiVersion": "v1", "kind": "List", "items": []}, "a list of objects", "for_each"),
        ({"apiversion": "v1", "kind": "Pod", "metadata": METADATA}, "no apiVersion", "Rename"),
        ({"apiVersion": 1, "kind": "Pod", "metadata": METADATA}, "apiVersion is a number", "Set"),
        (
            {"apiVersion": "v1", "kind": "Pod", "metadata": METADATA, "status": None},
            "status",
            "Delete",
        ),
        (
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "a"}},
            "metadata.name",
            "generateName",
        ),
    ],
)
def test_malformed(manifest, message, advice):
    (problem,) = shape_problems(value_of(manifest))
    assert (problem.rule, problem.severity) == ("manifest-malformed", "error")
    assert message in problem.message
    assert advice in problem.advice


def test_a_custom_kind_may_end_in_list():
    manifest = {"apiVersion": "a.b/v1", "kind": "AllowList", "metadata": METADATA, "items": []}
    assert shape_problems(value_of(manifest)) == []


@pytest.mark.parametrize(
    ("metadata", "namespaced", "severities"),
    [
        ({}, True, ["error"]),
        ({"namespace": None}, True, ["error"]),
        ({"namespace": ""}, True, ["error"]),
        ({"namespace": OPAQUE}, True, []),
        ({"namespace": Unknown(())}, True, []),
        (OPAQUE, True, []),
        ({"namespace": "shop"}, False, ["error"]),
        ({"namespace": Unknown(())}, False, ["error"]),
        ({"namespace": OPAQUE}, False, ["warning"]),
        ({"namespace": None}, False, []),
    ],
)
def test_scope(metadata, namespaced, severities):
    problems = scope_problems(value_of({"metadata": metadata}), namespaced)
    assert [problem.severity for problem in problems] == severities


def test_a_misspelt_field_gets_its_near_name():
    (problem,) = deployment(pod={"node_selector": {"a": "b"}})
    assert (problem.severity, problem.advice) == ("error", "Rename it to nodeSelector.")
    assert problem.path == ("spec", "template", "spec", "node_selector")


def test_a_stray_field_in_a_list_is_only_a_warning():
    (problem,) = deployment({"imagePullPolcy": "Always"})
    assert problem.severity == "warning"
    assert problem.message.endswith("the nearest is imagePullPolicy.")


def test_a_misplaced_field_is_shown_its_place():
    (problem,) = check("apps/v1 Deployment", {"spec": {"containers": []}})
    assert problem.advice == "Move it to spec.template.spec.containers."


def test_a_field_that_may_be_new_is_an_error_only_for_a_stated_release():
    pod = {"workloadRef": {"name": "a"}}
    assert [p.severity for p in deployment(pod=pod)] == ["warning"]
    assert [p.severity for p in deployment(pod=pod, version="1.33")] == ["error"]


@pytest.mark.parametrize(
    ("written", "stored"), [("0.5Gi", '"512Mi"'), (0.5, '"500m"'), (12345678901, '"12345678901"')]
)
def test_a_quantity_gets_the_value_to_write(written, stored):
    (problem,) = deployment({"resources": {"limits": {"memory": written}}})
    assert (problem.rule, problem.phase, problem.replacement) == (
        "value-rewritten",
        "apply",
        stored,
    )
    assert problem.message.startswith(f"{CONTAINER}.resources.limits.memory ")


def test_one_computed_fields_line_mends_all_and_keeps_the_defaults():
    container, pod = {"tty": False}, {"tolerations": []}
    entries = [
        "metadata.labels",
        "metadata.annotations",
        f"{CONTAINER}.tty",
        "spec.template.spec.tolerations",
    ]
    line = "computed_fields = [" + ", ".join(f'"{entry}"' for entry in entries) + "]"
    assert [problem.replacement for problem in deployment(container, pod)] == [line, line]
    assert deployment(container, pod, computed=entries) == []


def test_the_line_keeps_what_was_listed():
    (problem,) = check("v1 Secret", {"stringData": {"a": "b"}}, computed=["type"])
    assert problem.replacement == 'computed_fields = ["type", "stringData"]'


@pytest.mark.parametrize("computed", [OPAQUE, ["spec.replicas", OPAQUE]])
def test_computed_fields_that_we_cannot_read_leave_a_warning(computed):
    assert [p.severity for p in deployment({"tty": False}, computed=computed)] == ["warning"]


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


@pytest.mark.parametrize(
    ("field", "type", "certain", "severities"),
    [
        ("args", list_of(STRING), True, ["error"]),
        ("args", list_of(STRING), False, ["warning"]),
        ("args", DYNAMIC, True, []),
        ("image", STRING, True, []),
        ("tty", STRING, True, ["error"]),
    ],
)
def test_unknowns(field, type, certain, severities):
    unknown = Unknown((Origin("resource", "a.b.c", "is unknown", certain=certain),), type)
    problems = deployment({field: unknown})
    assert [problem.severity for problem in problems] == severities
    assert all(p.rule == "field-unknown-at-plan" and p.value is unknown for p in problems)


def test_without_a_schema_only_metadata_is_checked():
    body = {
        "metadata": {"name": "a", "lables": {}},
        "spec": {"a": None, "b": Unknown((), list_of(STRING))},
    }
    assert [(p.path, p.advice) for p in widget(None, body)] == [
        (("metadata", "lables"), "Rename it to labels.")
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
    (problem,) = field_problems(value_of({"size": "2048Mi"}), gvk, schema, NULL)
    assert problem.replacement == '"2Gi"'
