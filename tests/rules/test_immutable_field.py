import json

import pytest

from tests.builders import manifest, widget, widget_crd
from tests.changes import findings_since, kubectl, verdicts_since

RULE = "immutable-field"
ERROR = [("error", RULE, "kubernetes_manifest.it")]
WARNING = [("warning", RULE, "kubernetes_manifest.it")]
BINDING = """apiVersion = "rbac.authorization.k8s.io/v1", kind = "ClusterRoleBinding",
  metadata = { name = "a" }, roleRef = { kind = "ClusterRole", name = "«view|edit»" }"""


def job(image='"app:«1|2»"', container="", spec="", meta=""):
    pod = f'restartPolicy = "Never", containers = [{{ name = "a", image = {image}, {container} }}]'
    return manifest(
        "it",
        "Job",
        "batch/v1",
        rest=f"spec = {{ {spec}\ntemplate = {{ spec = {{ {pod} }} }} }}",
        meta=meta,
    )


def trigger(reference, value='"«1|2»"'):
    source = f'variable "v" {{}}\nresource "terraform_data" "t" {{\n  input = {value}\n}}\n'
    return source + job(meta=f"lifecycle {{ replace_triggered_by = [{reference}] }}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (job(), ERROR),
        (job('"app:1"', '«|imagePullPolicy = "IfNotPresent"»'), []),
        (job('"app"', '«|imagePullPolicy = "IfNotPresent"»'), ERROR),
        (job('"app:1"', spec="backoffLimit = «1|2»"), []),
        (job(spec="ttlSecondsAfterFinished = 60"), WARNING),
        (job(spec="suspend = true"), WARNING),
        (job('"app:«1|${timestamp()}»"'), WARNING),
        ('variable "tag" {}\n' + job('"app:${var.tag}"', spec="backoffLimit = «1|2»"), []),
        (job(meta="lifecycle { ignore_changes = [manifest.spec.template] }"), []),
        (trigger("terraform_data.t.output"), []),
        (trigger("terraform_data.t.id"), ERROR),
        (trigger("terraform_data.t", '"1"'), ERROR),
        (trigger("terraform_data.t", "var.v"), WARNING),
    ],
)
def test_a_job(text, expected, tmp_path):
    assert verdicts_since(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("rest", "replaces"),
    [
        ("", True),
        ("apply_only = true", False),
        ("lifecycle { prevent_destroy = true }", False),
        ("lifecycle { create_before_destroy = true }", False),
    ],
)
def test_replace_is_offered_only_where_it_works(rest, replaces, tmp_path):
    (finding,) = findings_since(tmp_path, kubectl("it", BINDING, rest))
    assert (finding.severity, finding.rule, finding.replace) == ("error", RULE, replaces)


def test_a_claim_is_never_replaced(tmp_path):
    spec = """spec = {
      accessModes = ["ReadWrite«Once|Many»"], resources = { requests = { storage = "1Gi" } }
    }"""
    (finding,) = findings_since(tmp_path, manifest("it", "PersistentVolumeClaim", rest=spec))
    assert (finding.severity, finding.replace) == ("error", False)


def test_the_keys_of_a_secret_are_not_named(tmp_path):
    body = """apiVersion = "v1", kind = "Secret", metadata = { name = "a" }, immutable = true,
      stringData = { hunter = "«one|two»" }"""
    (finding,) = findings_since(tmp_path, kubectl("it", body))
    assert finding.message == 'The server does not let data of the Secret "a" change.'


@pytest.mark.parametrize(
    ("spec", "fails"),
    [
        ('{ size = "«a|b»" }', True),
        ('{ «|size = "b"» }', False),  # the rule needs an old value
        ('{ size = "a", zone = "«a|b»" }', False),
    ],
)
def test_a_crd_guards_a_field(spec, fails, tmp_path):
    crd = widget_crd(fields=("size", "zone"))
    fields = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    fields["properties"]["size"]["x-kubernetes-validations"] = [{"rule": "self == oldSelf"}]
    text = f'resource "kubernetes_manifest" "crd" {{\n  manifest = {json.dumps(crd)}\n}}\n'
    assert verdicts_since(tmp_path, text + widget("it", rest=f"spec = {spec}")) == ERROR * fails
