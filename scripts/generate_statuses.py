"""Writes the names in the status of each built-in kind, as a real API server publishes them.

python -m scripts.generate_statuses
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from tests.e2e.harness import start_cluster

OUT = Path(__file__).parents[1] / "tfk8s_doctor/kube/waits/data/statuses.json"
# Deep enough for status.loadBalancer.ingress[0].hostname.
_DEPTH = 3


def _names(node: Any, definitions: Any, depth: int) -> dict[str, Any]:
    """Empty for a scalar, a map, and whatever lies too deep. A list stands for its items."""
    node = node.get("items", node)
    node = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else node
    fields = node.get("properties", {}) if depth else {}
    return {name: _names(field, definitions, depth - 1) for name, field in fields.items()}


def main() -> None:
    with start_cluster() as cluster:
        definitions = cluster.request("GET", "/openapi/v2")[1]["definitions"]
    statuses = {
        f"{gvk['group']}/{gvk['kind']}": _names(fields.get("status", {}), definitions, _DEPTH)
        for _, node in sorted(definitions.items())
        if "status" in (fields := node.get("properties", {}))
        for gvk in node.get("x-kubernetes-group-version-kind", ())
        if gvk["version"] == "v1"
    }
    rows = (
        f"{json.dumps(kind)}:{json.dumps(names, separators=(',', ':'))}"
        for kind, names in sorted(statuses.items())
        if names
    )
    OUT.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
