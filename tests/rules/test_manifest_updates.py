"""What an update of a manifest sends, and the types that the provider gives it."""

import json
from dataclasses import dataclass

import pytest

from tests.builders import RANDOM, Cluster, findings_of, manifest, state_entry, verdicts, widget
from tests.changes import findings_since, inventory_since, verdicts_since
from tests.rules.test_update_inconsistent import workload
from tfk8s_doctor.analysis.updates import body_sent
from tfk8s_doctor.kube.live.conflicts import added_fields
from tfk8s_doctor.kube.views.cluster import ExistingObject
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import to_python

NO_PROBE = "«livenessProbe = { httpGet = { port = 80 } }|»"
POD = '{ name = "P", valueFrom = { fieldRef = { fieldPath = "metadata.name" } } }'
MODE = '{ name = "M", value = "a" }'
AFRESH = 'computed_fields = ["spec.template.spec.containers[0]"]'
ROTATED = 'resource "random_password" "p" {\n length = 9\n keepers = { n = «1|2» }\n}\n'
STEP = 'resource "terraform_data" "s" {\n input = "a"\n triggers_replace = «1|2»\n}\n'


def service(spec):
    return manifest("it", "Service", rest=f"spec = {{ {spec} }}")


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (workload(container=NO_PROBE), "object-invalid"),
        (workload(container=NO_PROBE, meta=AFRESH), None),
        (workload(container=f"env = [«|{MODE}, »{POD}]"), "object-invalid"),
        (workload(container=f"env = [{POD}«|, {MODE}»]"), None),
        (workload(container='«resources = { limits = { cpu = "1" } }|»'), None),
        (service('type = "«NodePort|ClusterIP»", ports = [{ port = 80 }]'), "update-inconsistent"),
        (service("ports = [{ port = «80|81» }]"), None),
        (service('«clusterIP = "None", ports = [{ port = 80 }]|»'), None),
    ],
)
def test_defaults_outlive_their_part(text, rule, tmp_path):
    expected = [("error", rule, "kubernetes_manifest.it")] if rule else []
    assert verdicts_since(tmp_path, text) == expected


def test_the_way_out_names_the_part_that_changes(tmp_path):
    (finding,) = findings_since(tmp_path, workload(container=NO_PROBE))
    assert finding.replacement.endswith(
        '"metadata.annotations", "spec.template.spec.containers[0]"]'
    )


def test_the_way_out_takes_in_a_list_whose_items_move(tmp_path):
    (finding,) = findings_since(tmp_path, workload(container=f"env = [«|{MODE}, »{POD}]"))
    assert finding.replacement.endswith('.containers[0].env"]')


@pytest.mark.parametrize(
    ("keywords", "fails"),
    [({}, True), ({"x-kubernetes-map-type": "atomic"}, False), ({"nullable": True}, False)],
)
def test_a_part_loses_its_last_entry(keywords, fails, tmp_path):
    spec = {"type": "object", "additionalProperties": {"type": "string"}} | keywords
    cluster = Cluster({"Widget/a"}, {"v1": {"type": "object", "properties": {"spec": spec}}})
    found = verdicts_since(tmp_path, widget(rest='spec = { «a = "a"|» }'), cluster=cluster)
    assert [rule for _, rule, _ in found] == ["object-invalid"] * fails


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        ('params = { «module = ["a"]|» }', []),
        ('tlsConfig = { «serverName = "a"|» }', [("error", "object-invalid")]),
    ],
)
def test_the_shipped_schemas_know_which_parts_are_replaced_whole(part, expected, tmp_path):
    text = f"""
resource "helm_release" "crds" {{
  name       = "crds"
  repository = "https://prometheus-community.github.io/helm-charts"
  chart      = "prometheus-operator-crds"
  version    = "20.0.0"
}}
resource "kubernetes_manifest" "it" {{
  manifest = {{
    apiVersion = "monitoring.coreos.com/v1alpha1"
    kind       = "ScrapeConfig"
    metadata   = {{ name = "a", namespace = "default" }}
    spec       = {{ {part} }}
  }}
}}
"""
    assert [verdict[:2] for verdict in verdicts_since(tmp_path, text)] == expected


def test_a_dry_run_gets_the_leftovers(tmp_path):
    inventory = inventory_since(tmp_path, workload(container=NO_PROBE))
    sent = body_sent(inventory, inventory.manifests[0])
    probe = dig(sent, "spec", "template", "spec", "containers", 0, "livenessProbe", "httpGet")
    assert to_python(probe) == {"path": "/", "scheme": "HTTP"}


@pytest.mark.parametrize(("zone", "fails"), [(None, True), ("west", False)])
def test_the_state_knows_what_others_have_set(zone, fails, tmp_path):
    fields = {"size": {"type": "string"}, "zone": {"type": "string", "default": "east"}}
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}
    body = {"apiVersion": "shop.example.com/v1", "kind": "Widget"}
    body["metadata"] = {"name": "a", "namespace": "default"}
    stored = body | {"spec": {"size": None, "zone": zone}}
    state = [state_entry("kubernetes_manifest.widget", {"manifest": body, "object": stored})]
    cluster = Cluster({"Widget/a"}, {"v1": schema})
    found = verdicts(tmp_path, widget(rest='spec = { size = "a" }'), state=state, cluster=cluster)
    assert [rule for _, rule, _ in found] == ["update-inconsistent"] * fails


@pytest.mark.parametrize(
    ("data", "severity"),
    [
        ("{ a = base64encode(random_password.p.result) }", "error"),
        ('{ a = «"a"|timestamp()» }', "error"),
        ('{ a = «"b"|terraform_data.s.output» }', "error"),
        ("{ a = substr(random_password.p.result, 0, 1) }", "warning"),
        ('{ a = «"a"|formatdate("YYYY", timestamp())» }', "warning"),
        ("{ a = terraform_data.s.output }", None),
        ("tomap({ a = random_password.p.result })", None),
        ('{ a = "a"«|, b = random_password.p.result» }', None),
    ],
)
def test_a_value_turns_unknown(data, severity, tmp_path):
    text = ROTATED + STEP + manifest("it", rest=f"data = {data}")
    expected = [(severity, "field-unknown-at-plan", "kubernetes_manifest.it")] if severity else []
    assert verdicts_since(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("rest", "fails"),
    [
        ('data = { a = try(random_id.r.hex, "") }', True),
        ("data = { a = jsondecode(random_id.r.hex).a }", True),
        ('data = { a = tostring(try(random_id.r.hex, "")) }', False),
        ('data = { a = "x${try(random_id.r.hex, "")}" }', False),
        ("data = { a = some_cloud_thing.t.name }", False),
        ("immutable = try(random_id.r.hex == 1, false)", False),
    ],
)
def test_an_unknown_of_no_type(rest, fails, tmp_path):
    text = RANDOM + 'resource "some_cloud_thing" "t" {}\n' + manifest("it", rest=rest)
    findings = findings_of(tmp_path, text)
    assert [(f.severity, f.rule) for f in findings] == [("error", "field-unknown-at-plan")] * fails
    assert all(finding.edits[0].text[0] == "tostring(" for finding in findings)


@pytest.mark.parametrize(
    ("lengths", "inner", "crashes"),
    [
        ([2], "object", True),
        ([1], "object", False),
        ([2, 1], "object", False),
        ([2], "string", False),
    ],
)
def test_a_list_in_the_only_item_of_another(lengths, inner, crashes, tmp_path):
    def listing(name, item):
        return {"type": "object", "properties": {name: {"type": "array", "items": item}}}

    plugin = {
        "type": "object",
        "properties": {"name": {"type": "string"}, "config": {"type": inner}},
    }
    cluster = Cluster(widgets={"v1": listing("routes", listing("plugins", plugin))})
    routes = [{"plugins": [{"name": "a"}] * length} for length in lengths]
    findings = findings_of(tmp_path, widget(rest=f"routes = {json.dumps(routes)}"), cluster=cluster)
    assert [finding.terraform_says for finding in findings] == ["Plugin did not respond"] * crashes


@pytest.mark.parametrize(
    ("rule", "refused"),
    [
        ("self.mode != 'a' || size(self.tags) > 0", True),
        ("self.mode == 'a' || size(self.tags) > 0", False),
        ("!has(self.tags) || size(self.tags) > 0", False),
        ("self.mode.notInOurLibrary() || size(self.tags) > 0", False),
        ("[has(self.tags)].notInOurLibrary()", False),
    ],
)
def test_a_cel_rule_reads_an_absent_field(rule, refused, tmp_path):
    fields = {"mode": {"type": "string"}, "tags": {"type": "array", "items": {"type": "string"}}}
    spec = {"type": "object", "properties": fields, "x-kubernetes-validations": [{"rule": rule}]}
    cluster = Cluster(widgets={"v1": {"type": "object", "properties": {"spec": spec}}})
    found = verdicts(tmp_path, widget(rest='spec = { mode = "a" }'), cluster=cluster)
    assert [one[:2] for one in found] == [("error", "object-invalid")] * refused


@dataclass
class Edited(Cluster):
    def object(self, ref):
        tree = {"f:data": {".": {}, "f:b": {}}, "f:metadata": {"f:labels": {"f:b": {}}}}
        entries = [
            {"operation": "Apply"},
            {"operation": "Update", "manager": "x", "fieldsV1": tree},
        ]
        return ExistingObject(fields=added_fields({"managedFields": entries}))


@pytest.mark.parametrize(
    ("rest", "meta", "fails"),
    [
        ('data = { a = "a" }', "", True),
        ('data = { a = "a" }', 'computed_fields = ["data"]', False),
        ('data = { b = "a" }', "", False),
        ("", "", False),
    ],
)
def test_another_manager_adds_to_a_map(rest, meta, fails, tmp_path):
    found = verdicts_since(tmp_path, manifest("it", rest=rest, meta=meta), cluster=Edited())
    assert found == [("error", "value-rewritten", "kubernetes_manifest.it")] * fails


@pytest.mark.parametrize(
    ("expression", "fails"),
    [
        ('toset(split(",", var.s))', True),
        ('toset(split(",", nonsensitive(var.s)))', False),
        ("merge({ a = var.s }, var.m)", False),
    ],
)
def test_for_each_over_an_unseen_secret(expression, fails, tmp_path):
    variables = 'variable "s" {\n type = string\n sensitive = true\n}\nvariable "m" {}\n'
    found = verdicts(tmp_path, variables + manifest("it", meta=f"for_each = {expression}"))
    assert [one[0] for one in found].count("error") == fails
