"""What a release serves, from its published OpenAPI document, where we have no server to ask."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tfk8s_doctor.kube.builtin.kinds import is_stable

# The tags of the Python client, which keeps the document of its release unchanged.
TAGS = {35: "v35.0.0", 36: "v36.0.0"}
_DOCUMENT = "kubernetes/swagger.json.unprocessed"


def published(clone: Path, tag: str, earlier: Mapping[str, Any]) -> dict[str, Any]:
    """As `survey` would give it. `earlier` is the survey of the release before."""
    command = ["git", "-C", str(clone), "show", f"{tag}:{_DOCUMENT}"]
    document = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    known = earlier["kinds"] | earlier["optional"]
    kinds, optional = {}, {}
    for path, operations in document["paths"].items():
        operation = operations.get("post") or operations.get("get") or {}
        if (gvk := operation.get("x-kubernetes-group-version-kind")) is None:
            continue
        key = f"{gvk['group']}/{gvk['version']} {gvk['kind']}".removeprefix("/")
        row = known.get(key) or {"namespaced": "{namespace}" in path, "warning": ""}
        is_new = key not in known and "post" in operations and "{name}" not in path
        # The document has every trial version too, and no new one is served by default.
        if key in earlier["kinds"] or (is_new and is_stable(gvk["version"])):
            kinds[key] = row
        elif key in known:
            optional[key] = row
    definitions = {
        name: _as_served(node, earlier["definitions"].get(name, {}))
        for name, node in document["definitions"].items()
    }
    return {**earlier, "kinds": kinds, "optional": optional, "definitions": definitions}


def _as_served(node: dict[str, Any], earlier: Mapping[str, Any]) -> dict[str, Any]:
    """A server's own document says more of a field, such as its values."""
    if "properties" not in node:
        return node
    old = earlier.get("properties", {})
    return node | {"properties": {k: old.get(k, {}) | v for k, v in node["properties"].items()}}
