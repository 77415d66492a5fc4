"""Objects with pods, claims and webhooks, and the blocks that apply them."""

import json

from tests.charts import body


def pod_spec(container=None, **spec):
    return {"containers": [{"name": "web", "image": "web:1", **(container or {})}], **spec}


def workload(name="web", kind="Deployment", pod=None, annotations=None, **spec):
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": pod or pod_spec()}
    if kind == "Job":
        template["spec"] = template["spec"] | {"restartPolicy": "Never"}
    else:
        spec["selector"] = {"matchLabels": labels}
    metadata = {"namespace": "default"} | ({"annotations": annotations} if annotations else {})
    version = "batch/v1" if kind == "Job" else "apps/v1"
    return body(kind, name, version, **metadata) | {"spec": {"template": template, **spec}}


def reading(secret="db", **more):
    """A pod's spec."""
    return pod_spec({"envFrom": [{"secretRef": {"name": secret, **more}}]})


def reading_key(key, secret="db"):
    source = {"secretKeyRef": {"name": secret, "key": key}}
    return pod_spec({"env": [{"name": "P", "valueFrom": source}]})


def mounting(claim="data"):
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": claim}}
    return pod_spec({"volumeMounts": [{"name": "data", "mountPath": "/d"}]}, volumes=[volume])


def secret(name="db", namespace="default", **metadata):
    return body("Secret", name, namespace=namespace, **metadata) | {"data": {"password": "eA=="}}


def claim(**spec):
    asked = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return body("PersistentVolumeClaim", "data", namespace="default") | {"spec": asked | spec}


def service(name="web"):
    spec = {"selector": {"app": name}, "ports": [{"port": 443}]}
    return body("Service", name, namespace="default") | {"spec": spec}


def webhook(resource="services", operation="CREATE", annotations=None, **more):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": [operation]}
    hook = {
        "name": "gate.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"name": "gate", "namespace": "default"}},
        "rules": [rule | {"resources": [resource]}],
    }
    version, metadata = "admissionregistration.k8s.io/v1", {"annotations": annotations or {}}
    configuration = body("ValidatingWebhookConfiguration", "gate", version, **metadata)
    return configuration | {"webhooks": [hook | more]}


def hook(event, weight=0):
    return {"helm.sh/hook": event, "helm.sh/hook-weight": str(weight)}


def applied(label, document, *after, rest=""):
    """A kubectl_manifest, which waits for a Deployment. `after` are labels or addresses."""
    names = ", ".join(one if "." in one else f"kubectl_manifest.{one}" for one in after)
    return f"""
resource "kubectl_manifest" "{label}" {{
  yaml_body  = yamlencode({json.dumps(document)})
  depends_on = [{names}]
  {rest}
}}
"""


def awaited(label, document, wait, rest=""):
    return f"""
resource "kubernetes_manifest" "{label}" {{
  manifest = {json.dumps(document)}
  wait {{
    {wait}
  }}
  {rest}
}}
"""


def of_rule(rule, findings):
    """Each as its severity and the last word of its address."""
    return [(f.severity, str(f.address).rpartition(".")[2]) for f in findings if f.rule == rule]
