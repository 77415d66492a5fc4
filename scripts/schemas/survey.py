"""What one release serves, as its own API server tells it."""

from __future__ import annotations

import json
import ssl
from http.client import HTTPSConnection
from typing import Any

from scripts.schemas.servers import api_server
from tests.e2e.harness import Cluster
from tests.e2e.harness.cluster import ADMIN
from tests.e2e.harness.programs import cache

_WELL_KNOWN = {
    "v1 Namespace",
    "v1 Service",
    "rbac.authorization.k8s.io/v1 ClusterRole",
    "rbac.authorization.k8s.io/v1 ClusterRoleBinding",
    "rbac.authorization.k8s.io/v1 Role",
    "rbac.authorization.k8s.io/v1 RoleBinding",
    "scheduling.k8s.io/v1 PriorityClass",
}


def survey(build: str) -> dict[str, Any]:
    """Kinds are keyed by "<apiVersion> <kind>". A build never changes, so the answer is kept."""
    kept = cache() / "servers" / f"{build}.json"
    if not kept.exists():
        with api_server(build, {}) as cluster:
            kinds = _kinds(cluster)
            found = {
                "kinds": kinds,
                "definitions": openapi(cluster, "v2")["definitions"],  # what the provider reads
                "objects": {key: _names(cluster, kinds[key]["list"]) for key in _WELL_KNOWN},
            }
        with api_server(build, {"runtime-config": "api/all=true"}) as cluster:
            found["optional"] = {k: row for k, row in _kinds(cluster).items() if k not in kinds}
        kept.write_text(json.dumps(found))
    return json.loads(kept.read_text())


def openapi(cluster: Cluster, path: str) -> Any:
    """Some of these documents are labelled as plain text."""
    document = cluster.request("GET", f"/openapi/{path}")[1]
    return json.loads(document) if isinstance(document, str) else document


def _kinds(cluster: Cluster) -> dict[str, dict[str, Any]]:
    groups = cluster.request("GET", "/apis")[1]["groups"]
    prefixes = {"v1": "/api/v1"} | {
        version["groupVersion"]: f"/apis/{version['groupVersion']}"
        for group in groups
        for version in group["versions"]
    }
    return {
        f"{api_version} {resource['kind']}": {
            "namespaced": resource["namespaced"],
            "stored": "patch" in resource["verbs"],
            "list": f"{prefix}/{resource['name']}",
            "warning": _warning(cluster, f"{prefix}/{resource['name']}", resource["verbs"]),
        }
        for api_version, prefix in prefixes.items()
        for resource in cluster.request("GET", prefix)[1].get("resources") or []
        if "/" not in resource["name"]
    }


def _warning(cluster: Cluster, path: str, verbs: list[str]) -> str:
    """The header in which the server says when a deprecated kind goes."""
    # To list component statuses makes the server dial the scheduler's port.
    if "watch" not in verbs:
        return ""
    context = ssl.create_default_context(cafile=cluster.authority)
    connection = HTTPSConnection("127.0.0.1", cluster.port, context=context, timeout=30)
    try:
        headers = {"Authorization": f"Bearer {cluster.tokens[ADMIN]}"}
        connection.request("GET", f"{path}?limit=1", headers=headers)
        return connection.getresponse().getheader("Warning", "")
    finally:
        connection.close()


def _names(cluster: Cluster, path: str) -> list[str]:
    found = (item["metadata"] for item in cluster.request("GET", path)[1]["items"])
    return sorted(f"{metadata.get('namespace', '')}/{metadata['name']}" for metadata in found)
