"""Real Terraform does what each fixture's note says, and the printed way out works."""

import json
from pathlib import Path

import pytest
import yaml

from tests.e2e.harness import open_workspace, start_cluster
from tests.support import PROVIDER
from tfk8s_doctor.rules import pages

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
NO_CRD = "API did not recognize GroupVersionKind"
NO_NAMESPACE = "Dry-run failed for non-structured resource"
OPEN = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
STAND_IN_CLUSTER = """
resource "terraform_data" "this" { input = jsondecode(file("${path.module}/access.json")) }
output "endpoint" { value = terraform_data.this.output.host }
output "authority" { value = base64decode(terraform_data.this.output.ca) }
output "token" { value = terraform_data.this.output.token }
"""
STAND_IN_CHART = """
resource "helm_release" "cert_manager" {
  repository = null
  version    = null
  chart      = "./chart"
}
"""


@pytest.fixture(scope="module")
def cluster():
    """One for all: the fixtures' names do not clash."""
    with start_cluster() as started:
        yield started


@pytest.fixture
def root(cluster):
    with open_workspace(cluster) as workspace:
        yield workspace


def load(root, name, stand_ins=None):
    root.copy(FIXTURES / name)
    root.write(stand_ins or {})
    root.terraform("init")


def crd(kind, schema, group="data.example.com"):
    plural = f"{kind.lower()}s"
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": kind, "plural": plural}
    return yaml.safe_dump(
        {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.{group}"},
            "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version]},
        }
    )


def structured(kind, **options):
    return crd(kind, {"type": "object", "properties": {"spec": OPEN}}, **options)


def error_of(root, *arguments):
    done = root.terraform(*arguments, "-no-color", check=False)
    assert done.returncode == 1, done.stdout
    return " ".join(done.stderr.split())


def apply(root, *targets):
    root.terraform("apply", "-auto-approve", *(f"-target={target}" for target in targets))


def follow_the_way_out(root):
    for stage in root.report()[1]["roots"][0]["stages"]:
        apply(root, *stage["targets"])
    apply(root)


def test_new_namespace(root):
    load(root, "new-namespace")
    apply(root)
    assert "EUR" in root.kubectl("get", "-n", "billing", "configmap/rates", "-o", "yaml").stdout


def test_shared_namespace(root):
    load(root, "shared-namespace")
    root.terraform("plan", "-out=plan")
    assert 'namespaces "storefront" already exists' in error_of(root, "apply", "plan")


def test_namespace_guard(root):
    load(root, "namespace-guard")
    apply(root)
    plan = root.terraform("plan", "-no-color").stdout
    assert "kubernetes_namespace_v1.reports[0] will be destroyed" in plan


def test_generated_password(root):
    load(root, "generated-password")
    root.apply_objects(crd("Database", OPEN))
    assert "Provider produced invalid plan" in error_of(root, "plan")
    root.apply_objects(structured("Database"))
    apply(root)


def test_cert_manager_issuer(root):
    issuers = structured("Issuer", group="cert-manager.io")
    chart = {
        "chart/Chart.yaml": "apiVersion: v2\nname: cert-manager\nversion: 1.0.0\n",
        "chart/templates/crds.yaml": "{{ if .Values.installCRDs }}\n" + issuers + "{{ end }}\n",
    }
    load(root, "cert-manager-issuer", chart | {"override.tf": STAND_IN_CHART})
    assert NO_CRD in error_of(root, "plan")
    follow_the_way_out(root)


def test_new_cluster(root):
    access = {name: root.environment[f"TF_VAR_cluster_{name}"] for name in ("host", "ca", "token")}
    stand_in = {"cluster/main.tf": STAND_IN_CLUSTER, "cluster/access.json": json.dumps(access)}
    load(root, "new-cluster", stand_in)
    error = error_of(root, "plan")
    assert "Failed to construct REST client" in error
    assert "kubernetes_namespace_v1" not in error
    follow_the_way_out(root)


def test_crd_and_resource(root):
    load(root, "crd-and-resource")
    assert NO_CRD in error_of(root, "plan")
    follow_the_way_out(root)


def test_tenant_namespace(root):
    root.environment["TF_VAR_tenant"] = "north"
    load(root, "tenant-namespace")
    root.apply_objects(crd("Queue", OPEN))
    assert NO_NAMESPACE in error_of(root, "plan")
    root.apply_objects(structured("Queue"))
    apply(root)


def test_tenant_schemaless_crd(root):
    root.kubectl("delete", "crd/queues.data.example.com", "--ignore-not-found")
    root.environment["TF_VAR_tenant"] = "south"
    load(root, "tenant-schemaless-crd")
    assert NO_CRD in error_of(root, "plan")
    apply(root, "kubernetes_manifest.queue_crd")
    assert NO_NAMESPACE in error_of(root, "plan")
    follow_the_way_out(root)


@pytest.mark.parametrize(
    "rule", ["namespace-missing", "import-target-missing", "field-manager-conflict"]
)
def test_page_whose_example_needs_a_cluster(root, rule):
    metadata = {"name": "logging", "namespace": "default"}
    existing = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
    root.apply_objects(json.dumps(existing | {"data": {"level": "debug"}}))
    example = pages.page(rule).split("```")[1].removeprefix("hcl\n")
    root.write({"main.tf": PROVIDER + example})
    assert [finding["rule"] for finding in root.report("--live")[1]["findings"]] == [rule]
