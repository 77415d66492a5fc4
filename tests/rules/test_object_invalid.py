import json

import pytest

from tests.builders import (
    Cluster,
    findings_of,
    inventory_of,
    manifest,
    manifest_entry,
    widget,
    widget_crd,
)
from tfk8s_doctor.analysis.preparation import prepare
from tfk8s_doctor.analysis.validation import validation_of
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.validation import cel_extra
from tfk8s_doctor.kube.views.assumed import AssumedCluster
from tfk8s_doctor.rules.shared.unchecked import unchecked

SPEC = {
    "type": "object",
    "required": ["size"],
    "properties": {"size": {"type": "integer", "maximum": 9}, "note": {"type": "string"}},
}
SCHEMA = {"type": "object", "properties": {"spec": SPEC}}
WIDGET = {
    "apiVersion": "shop.example.com/v1",
    "kind": "Widget",
    "metadata": {"name": "a", "namespace": "default"},
}
PARTIAL = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "dns"},
    "spec": {"replicas": 3},
}


def kubectl(body, rest=""):
    text = f"yaml_body = yamlencode({json.dumps(body)})"
    return f'resource "kubectl_manifest" "it" {{\n{text}\n{rest}\n}}\n'


def typed(kind, spec, name="web"):
    return (
        f'resource "kubernetes_{kind}_v1" "it" {{\nmetadata {{\nname = "{name}"\n}}\n{spec}\n}}\n'
    )


def verdicts(folder, text, **world):
    found = findings_of(folder, text, **world)
    return [(one.severity, one.phase) for one in found if one.rule == "object-invalid"]


@pytest.mark.parametrize(
    ("spec", "name", "expected"),
    [
        ("port {\nport = 80\n}", "web", []),
        ("", "web", [("error", "apply")]),
        ('cluster_ip = "None"', "web", []),
        ('dynamic "port" {\nfor_each = var.ports\ncontent {\nport = port.value\n}\n}', "web", []),
        ('port {\nport = 80\ntarget_port = "8080"\nnode_port = 0\nname = ""\n}', "web", []),
        ('port {\nport = 80\nprotocol = "tcp"\n}', "web", [("error", "plan")]),
        ('port {\nname = "a"\n}', "web", [("error", "plan")]),
        ("port {\nport = 80\n}", "my_web", [("error", "plan")]),
        ("port {\nport = 80\n}", "my.web", [("error", "apply")]),
    ],
)
def test_a_typed_resource_fails_when_the_provider_or_the_server_looks(
    tmp_path, spec, name, expected
):
    text = 'variable "ports" {}\n' + typed("service", f"spec {{\n{spec}\n}}", name)
    assert verdicts(tmp_path, text) == expected


def test_a_typed_resource_takes_no_empty_namespace(tmp_path):
    text = 'resource "kubernetes_secret_v1" "it" {\nmetadata {\nname = "a"\nnamespace = %s\n}\n}\n'
    assert verdicts(tmp_path, text % '""') == [("error", "apply")]
    assert verdicts(tmp_path, text % "null") == []


def test_the_providers_defaults_and_octal_modes_are_applied(tmp_path):
    pod = (
        'container {\nname = "a"\nimage = "a"\n}\n'
        'volume {\nname = "v"\nsecret {\nsecret_name = "s"\ndefault_mode = "0644"\n}\n}'
    )
    job = typed("job", f"spec {{\ntemplate {{\nmetadata {{}}\nspec {{\n{pod}\n}}\n}}\n}}")
    assert verdicts(tmp_path, job) == []


def test_a_finding_points_at_the_typed_argument(tmp_path):
    text = typed("service", 'spec {\nport {\nport = 80\nname = "HTTP"\n}\n}')
    [finding] = findings_of(tmp_path, text)
    assert text.splitlines()[finding.primary.span.line - 1] == 'name = "HTTP"'
    assert finding.message == 'spec.ports[0].name is "HTTP", which is not a DNS label.'


def test_kubectl_is_held_to_the_clusters_crd(tmp_path):
    cluster, text = Cluster(widgets={"v1": SCHEMA}), kubectl(WIDGET | {"spec": {"size": 10}})
    assert verdicts(tmp_path, text, cluster=cluster) == [("error", "apply")]


def test_kubectl_needs_a_kind_to_plan_and_a_version_to_apply(tmp_path):
    assert verdicts(tmp_path, kubectl(WIDGET | {"kind": None})) == [("error", "plan")]
    assert verdicts(tmp_path, kubectl(WIDGET | {"apiVersion": None})) == [("error", "apply")]


def test_a_manifest_sends_an_empty_object_for_null(tmp_path):
    pod = 'spec = { containers = [{ name = "a", image = "a", %s = null }] }'
    assert verdicts(tmp_path, manifest("it", "Pod", rest=pod % "lifecycle")) == []
    found = findings_of(tmp_path, manifest("it", "Pod", rest=pod % "livenessProbe"))
    assert (found[0].rule, found[0].advice[:8]) == ("object-invalid", "For null")


def test_a_part_of_an_object_may_be_a_patch(tmp_path):
    text = kubectl(PARTIAL, "server_side_apply = true")
    assert {severity for severity, _ in verdicts(tmp_path, text)} == {"warning"}
    assert verdicts(tmp_path, text, cluster=Cluster({"Deployment/dns"})) == []
    assert {severity for severity, _ in verdicts(tmp_path, text, cluster=Cluster())} == {"error"}


@pytest.mark.parametrize(("version", "severity"), [(None, "warning"), ("1.34", "error")])
def test_what_only_new_servers_refuse_needs_the_version(tmp_path, version, severity):
    spec = 'spec = { maxReplicas = 2, scaleTargetRef = { kind = "Deployment", name = "a" } }'
    text = manifest("it", "HorizontalPodAutoscaler", "autoscaling/v2", rest=spec)
    assert verdicts(tmp_path, text, cluster=AssumedCluster(version)) == [(severity, "apply")]


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ({"size": 10, "note": "new"}, [("warning", "apply")]),
        ({"size": 10, "note": "old"}, []),
        ({"size": 11, "note": "new"}, [("error", "apply")]),
    ],
)
def test_an_update_may_keep_a_value_that_the_crd_now_refuses(tmp_path, before, expected):
    state = [manifest_entry("kubernetes_manifest.widget", WIDGET | {"spec": before})]
    cluster = Cluster({"Widget/a"}, {"v1": SCHEMA})
    text = widget(rest='spec = { size = 10, note = "new" }')
    assert verdicts(tmp_path, text, state=state, cluster=cluster) == expected


def test_a_schemaless_kind_fails_in_the_plan(tmp_path):
    cluster = Cluster(widgets={"v1": {"type": "object"}})
    assert verdicts(tmp_path, widget(name='"A"'), cluster=cluster) == [("error", "plan")]


def test_a_webhook_of_the_root_may_supply_a_field(tmp_path):
    crd = widget_crd()
    crd["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": SCHEMA}
    text = kubectl(crd).replace('"it"', '"crd"') + kubectl(WIDGET | {"spec": {}})
    assert verdicts(tmp_path, text) == [("error", "apply")]
    hook = 'webhook {\nrule {\napi_groups = ["shop.example.com"]\n}\n}'
    found = findings_of(tmp_path, text + typed("mutating_webhook_configuration", hook))
    assert [one.severity for one in found if "spec.size" in one.message] == ["warning"]


def test_a_schema_of_an_old_snapshot_leaves_the_object_unchecked(tmp_path):
    cluster = Cluster(widgets={"v1": SCHEMA})
    cluster.schema = lambda gvk: KindSchema(SCHEMA, types_only=True)
    inventory = inventory_of(tmp_path, widget(rest="spec = { size = 1 }"), cluster=cluster)
    prepare(inventory)
    [item] = unchecked(inventory)
    assert "only the field types" in item.reason


def test_rules_that_pass_their_limit_are_not_run_for_the_next_object(tmp_path, monkeypatch):
    monkeypatch.setattr("tfk8s_doctor.kube.validation.cel.MOST_STEPS", 100)
    sizes = {"type": "array", "items": {"type": "integer"}}
    spec = sizes | {"x-kubernetes-validations": [{"rule": "self.all(size, size < 1000)"}]}
    cluster = Cluster(widgets={"v1": {"type": "object", "properties": {"spec": spec}}})
    text = "".join(
        widget(name, name=f'"{name}"', rest=f"spec = [for n in range({length}) : n]")
        for name, length in (("a", 2), ("b", 100), ("c", 2))
    )
    inventory = inventory_of(tmp_path, text, cluster=cluster)
    prepare(inventory)
    left = [item.address for item in unchecked(inventory) if "take too long" in item.reason]
    assert left == ["kubernetes_manifest.b", "kubernetes_manifest.c"]


def test_past_the_limit_of_the_run_objects_are_unchecked_and_keep_other_faults(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("tfk8s_doctor.analysis.validation.MOST_CEL_SECONDS", 1e-12)
    spec = {"type": "integer", "maximum": 50, "x-kubernetes-validations": [{"rule": "self < 5"}]}
    cluster = Cluster(widgets={"v1": {"type": "object", "properties": {"spec": spec}}})
    sizes = {"a": 6, "b": 7, "c": 51}
    text = "".join(widget(n, name=f'"{n}"', rest=f"spec = {size}") for n, size in sizes.items())
    inventory = inventory_of(tmp_path, text, cluster=cluster)
    prepare(inventory)
    left = [item.address for item in unchecked(inventory) if "s for CEL rules" in item.reason]
    assert left == ["kubernetes_manifest.b", "kubernetes_manifest.c"]
    refused = [str(one.obj.address) for one in validation_of(inventory).refused]
    assert refused == ["kubernetes_manifest.a", "kubernetes_manifest.c"]


@pytest.mark.parametrize("name", ["var.name", '"${var.name}-web"'])
def test_an_empty_default_may_stand_for_a_value_that_is_always_given(tmp_path, name):
    text = 'variable "name" { default = "%s" }\n'
    text += f'resource "kubernetes_namespace_v1" "it" {{\nmetadata {{ name = {name} }}\n}}\n'
    assert [severity for severity, _ in verdicts(tmp_path, text % "")] == ["warning"]
    assert [severity for severity, _ in verdicts(tmp_path, text % "-")] == ["error"]


@pytest.mark.parametrize(
    "limit", [{"pattern": "^[a-z]+$"}, {"x-kubernetes-validations": [{"rule": "self != 'A'"}]}]
)
@pytest.mark.parametrize("is_installed", [True, False])
def test_without_the_cel_extra_the_object_is_unchecked(limit, is_installed, tmp_path, monkeypatch):
    monkeypatch.setattr(cel_extra, "is_installed", lambda: is_installed)
    spec = {"type": "object", "properties": {"size": {"type": "string", **limit}}}
    cluster = Cluster(widgets={"v1": {"type": "object", "properties": {"spec": spec}}})
    inventory = inventory_of(tmp_path, widget(rest='spec = { size = "A" }'), cluster=cluster)
    prepare(inventory)
    assert len(validation_of(inventory).refused) == is_installed
    reasons = [item.reason for item in unchecked(inventory)]
    assert reasons == ([] if is_installed else [cel_extra.NOT_INSTALLED])


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ('type = "Utilization"\naverage_utilization = 50\naverage_value = "1"', []),
        ('type = var.type\naverage_utilization = 50\naverage_value = "1"', []),
        ('type = "Value"\naverage_utilization = 50', [("error", "apply")]),
    ],
)
def test_a_typed_autoscaler_sends_the_amount_that_its_type_names(target, expected, tmp_path):
    source = f'resource {{\nname = "cpu"\ntarget {{\n{target}\n}}\n}}'
    metric = f'metric {{\ntype = "Resource"\n{source}\n}}'
    scaled = 'scale_target_ref {\napi_version = "apps/v1"\nkind = "Deployment"\nname = "a"\n}'
    text = typed("horizontal_pod_autoscaler", f"spec {{\nmax_replicas = 3\n{scaled}\n{metric}\n}}")
    assert verdicts(tmp_path, 'variable "type" {}\n' + text.replace("_v1", "_v2")) == expected
