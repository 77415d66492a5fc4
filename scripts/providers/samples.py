"""A minimal valid resource of each type."""

from __future__ import annotations

import json
from typing import Any

from scripts.providers.entries import (
    Json,
)

KEY = "${tls_private_key.sample.private_key_pem}"
CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap"}
# Arguments that the schema does not call required, or for which "sample" will not do.
SAMPLES: dict[str, Json] = {
    "helm_release": {"chart": "./chart"},
    "kubectl_manifest": {"yaml_body": json.dumps(CONFIG_MAP | {"metadata": {"name": "a"}})},
    "kubernetes_manifest": {
        "manifest": CONFIG_MAP | {"metadata": {"name": "b", "namespace": "default"}}
    },
    "local_file": {"content": "sample"},
    "local_sensitive_file": {"content": "sample"},
    "random_integer": {"max": 9},
    "random_password": {"length": 12},
    "random_string": {"length": 12},
    "terraform_data": {"input": "sample"},
    "time_offset": {"offset_days": 1},
    "time_rotating": {"rotation_days": 1},
    "time_sleep": {"create_duration": "1ms"},
    "tls_cert_request": {"private_key_pem": KEY},
    "tls_locally_signed_cert": {
        "allowed_uses": [],
        "ca_cert_pem": "${tls_self_signed_cert.sample.cert_pem}",
        "ca_private_key_pem": KEY,
        "cert_request_pem": "${tls_cert_request.sample.cert_request_pem}",
    },
    "tls_private_key": {"algorithm": "ED25519"},
    "tls_self_signed_cert": {"allowed_uses": [], "private_key_pem": KEY},
}
# Set before they are probed: these replace a resource only when they had a value.
PRESETS: Json = {"keepers": {"a": "b"}, "triggers": {"a": "b"}, "override_special": "_"}
VALID_WORDS: Json = {
    "access_modes": ["ReadWriteOnce"],
    "address_type": "IPv4",
    "api_group": "rbac.authorization.k8s.io",
    "capacity": {"storage": "1Gi"},
    "effect": "NoSchedule",
    "failure_policy": "Fail",
    "kind": "Role",
    "policy_types": ["Ingress"],
    "port": 80,
    "schedule": "0 0 * * *",
}


def sample(block: Json) -> Json:
    """The least that a block must say."""
    body: Json = {}
    for name, schema in block.get("attributes", {}).items():
        if schema.get("required"):
            nested = schema.get("nested_type")
            inner = nested and sample(nested)
            if nested:
                body[name] = inner if nested["nesting_mode"] == "single" else [inner]
            else:
                body[name] = VALID_WORDS.get(name, filler(schema["type"]))
    for name, nested in block.get("block_types", {}).items():
        if nested.get("min_items"):
            body[name] = sample(nested["block"])
            if name == "metadata":
                body[name]["name"] = "sample"
    return body


def filler(kind: Any) -> Any:
    if isinstance(kind, str):
        return {"number": 1, "bool": False}.get(kind, "sample")
    if kind[0] == "object":
        return {name: filler(member) for name, member in kind[1].items()}
    return {"sample": filler(kind[1])} if kind[0] == "map" else [filler(kind[1])]
