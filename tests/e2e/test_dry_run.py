"""`check --live --dry-run` against a real server, whose audit log shows what was sent."""

import json
import time

import pytest

from tests.e2e.harness import kubeconfig_for, open_workspace, start_cluster

SECRET = "hunter2-very-secret"
CLUSTER = """
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: small, namespace: shop}
spec: {hard: {services: "0"}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: deployer, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: deployer}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: deployer}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: deployer, namespace: shop}
rules:
  - {apiGroups: [""], resources: [pods, services, secrets], verbs: ["*"]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: leak}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}
  validations:
    - {expression: "object.data.all(key, object.data[key] == 'e30=')", message: real data came}
    - {expression: "object.metadata.name != 'banned'", message: that name is banned}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: leak}
spec: {policyName: leak, validationActions: [Deny]}
"""


def typed(kind, name, rest="", namespace="shop"):
    metadata = f'metadata {{\nname = "{name}"\nnamespace = "{namespace}"\n}}'
    return f'resource "kubernetes_{kind}_v1" "{name}" {{\n{metadata}\n{rest}\n}}\n'


def pod(name, rest=""):
    return typed("pod", name, f'spec {{\n{rest}\ncontainer {{\nname = "a"\nimage = "a"\n}}\n}}')


ROOT = (
    'provider "kubernetes" { config_path = "~/.kube/config" }\n'
    + pod("plain")
    + pod("nosy", "host_pid = true")
    + typed("service", "web", "spec {\nport {\nport = 80\n}\n}")
    + typed("secret", "login", f'data = {{ password = "{SECRET}" }}')
    + typed("secret", "banned", f'data = {{ password = "{SECRET}" }}')
    + typed("config_map", "settings")
)
NEW_NAMESPACE = """
resource "kubernetes_namespace_v1" "fresh" {
  metadata { name = "fresh" }
}
""" + typed("config_map", "later", "depends_on = [kubernetes_namespace_v1.fresh]", "fresh")


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(users=["deployer"], audit=True) as started:
        with open_workspace(started) as workspace:
            workspace.apply_objects(CLUSTER)
        # No controller counts for the quota, and the policy takes a moment to load.
        status = {"status": {"hard": {"services": "0"}, "used": {"services": "0"}}}
        path = "/api/v1/namespaces/shop/resourcequotas/small/status"
        started.request("PATCH", path, status, content_type="application/merge-patch+json")
        banned = {"metadata": {"name": "banned"}}
        for _ in range(300):
            if (
                started.request("POST", "/api/v1/namespaces/shop/secrets?dryRun=All", banned)[0]
                != 201
            ):
                break
            time.sleep(0.1)
        yield started


def verdicts(report):
    return {
        one["address"].split(".")[1]: (one["rule"], one["severity"]) for one in report["findings"]
    }


def test_it_foresees_admission_and_rbac_and_stores_nothing(cluster):
    with open_workspace(cluster) as workspace:
        workspace.kubeconfig.write_text(json.dumps(kubeconfig_for({"e2e": cluster}, "deployer")))
        workspace.write({"main.tf": ROOT})
        assert verdicts(workspace.report("--live")[1]) == {}
        assert {event["verb"] for event in cluster.audit_events("deployer")} <= {"get", "list"}
        status, report = workspace.report("--live", "--dry-run")
    assert status == 1
    assert verdicts(report) == {
        "nosy": ("admission-denied", "error"),
        "web": ("admission-denied", "error"),
        "banned": ("admission-denied", "warning"),
        "settings": ("permission-missing", "error"),
    }
    assert SECRET not in json.dumps(report)
    writes = [one for one in cluster.audit_events("deployer") if one["verb"] not in ("get", "list")]
    assert len(writes) >= 6
    assert all("dryRun=All" in one["requestURI"] for one in writes)
    for kind in ("pods", "services", "secrets"):
        assert cluster.request("GET", f"/api/v1/namespaces/shop/{kind}")[1]["items"] == []


def test_an_object_in_a_new_namespace_is_unchecked(cluster):
    with open_workspace(cluster) as workspace:
        workspace.write({"main.tf": ROOT.partition("\n")[0] + NEW_NAMESPACE})
        status, report = workspace.report("--live", "--dry-run", "--strict")
    assert (status, report["findings"]) == (0, [])
    assert [one["address"] for one in report["unchecked"]] == ["kubernetes_config_map_v1.later"]
    assert cluster.request("GET", "/api/v1/namespaces/fresh")[0] == 404


def test_what_terraform_then_applies_and_updates_is_accepted(cluster):
    """One of each style, through the whole of a create and an update."""
    body = (
        'apiVersion = "v1", kind = "Service", metadata = { name = "%s", namespace = "default" },'
        " spec = { ports = [{ name = var.port, port = 80, %s }] }"
    )
    text = f"""
        terraform {{
          required_providers {{
            kubectl = {{ source = "alekc/kubectl" }}
          }}
        }}
        provider "kubernetes" {{ config_path = "~/.kube/config" }}
        provider "kubectl" {{ config_path = "~/.kube/config" }}
        variable "port" {{ default = "http" }}
        resource "kubernetes_manifest" "a" {{
          manifest = {{ {body % ("a", 'targetPort = "81"')} }}
        }}
        resource "kubectl_manifest" "b" {{ yaml_body = yamlencode({{ {body % ("b", "")} }}) }}
    """ + typed("service", "c", "spec {\nport {\nname = var.port\nport = 80\n}\n}", "default")
    with open_workspace(cluster) as workspace:
        workspace.write({"main.tf": text})
        workspace.terraform("init")
        for port in ("http", "web"):
            status, report = workspace.report("--live", "--dry-run", "--var", f"port={port}")
            assert (status, report["findings"], report["unchecked"]) == (0, [], [])
            workspace.terraform("apply", "-auto-approve", "-var", f"port={port}")
