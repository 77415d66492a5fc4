"""Writes tfk8s_doctor/kube/builtin/data/defaults.json from what a real API server fills in.

    python -m scripts.generate_defaults

Each type is sent empty, in each kind that can hold it, and the audit log shows what the server
decoded. "TYPE" has the defaults on which all kinds agree, and "TYPE in KIND" the others.
An empty object stands for a part that is always there, with the defaults of its own type.
"""

from __future__ import annotations

import json
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from scripts.schemas.servers import BUILDS, api_server, minor
from scripts.schemas.zeros import Steps, follow, holding
from tests.e2e.harness import install
from tfk8s_doctor.kube.builtin.definitions import schema_of
from tfk8s_doctor.kube.builtin.kinds import builtin_kinds

TABLE = Path(__file__).parents[1] / "tfk8s_doctor/kube/builtin/data/defaults.json"
_HEADER = ("apiVersion", "kind")
_NO_DEFAULTS = ("metadata", "timeAdded")
_SKIPPED = ("status", "metadata", "schema", "ephemeralContainers")


def main() -> None:
    install()
    probes, release = [], minor(BUILDS[-1])
    with api_server(BUILDS[-1], {"disable-admission-plugins": "ServiceAccount"}) as cluster:
        for gvk, kind in builtin_kinds().items():
            if not (kind.schema and kind.by_default and kind.exists_in(release)):
                continue
            prefix = f"/apis/{gvk.api_version}" if gvk.group else "/api/v1"
            served = cluster.request("GET", prefix)[1]["resources"]
            resource = next(one for one in served if one["kind"] == gvk.kind)
            if "patch" not in resource["verbs"]:
                continue
            url = f"{prefix}{'/namespaces/default' * kind.namespaced}/{resource['name']}"
            definitions = schema_of(kind.schema, release).definitions
            for name, steps in _types(definitions, kind.schema):
                body = holding(definitions, steps, {})
                body |= {"apiVersion": gvk.api_version, "kind": gvk.kind}
                cluster.request("POST", f"{url}?dryRun=All&probe={len(probes)}", body)
                probes.append((gvk.kind, name, definitions, steps))
        published = cluster.request("GET", "/openapi/v2")[1]["definitions"]
        events = cluster.audit_events()
    decoded = {int(e["requestURI"].rpartition("=")[2]): e.get("requestObject") for e in events}
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for number, (kind_name, name, definitions, steps) in enumerate(probes):
        required = published[name].get("required", ())
        found[name][kind_name] = {
            field: {} if isinstance(value, dict) else value
            for field, value in (_pruned(follow(definitions, steps, decoded[number])) or {}).items()
            if field not in _NO_DEFAULTS and (steps or field not in _HEADER)
            if field not in required or value not in ("", 0)
        }
    rows = (
        f"{json.dumps(k)}:{json.dumps(v, sort_keys=True)}" for k, v in sorted(_rows(found)) if v
    )
    TABLE.write_text("{\n" + ",\n".join(rows) + "}\n")


def _types(definitions: Mapping[str, Any], root: str) -> Iterator[tuple[str, Steps]]:
    """Each by the shortest way to it."""
    pending: deque[tuple[str, Steps]] = deque([(root, ())])
    seen = {root}
    while pending:
        name, steps = pending.popleft()
        yield name, steps
        for field, node in definitions[name]["properties"].items():
            inner = (node.get("items") or node.get("additionalProperties") or node).get("$ref")
            is_new = inner and inner not in seen and field not in _SKIPPED
            if is_new and "properties" in definitions[inner]:
                seen.add(inner)
                pending.append((inner, (*steps, (name, field))))


def _pruned(data: Any) -> Any:
    """To the provider, an empty object is the same as none."""
    if not isinstance(data, dict):
        return data
    kept = {key: _pruned(item) for key, item in data.items() if key != "status"}
    return {key: item for key, item in kept.items() if item is not None} or None


def _rows(found: dict[str, dict[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, by_kind in found.items():
        first, *others = by_kind.values()
        shared = {k: v for k, v in first.items() if all(other.get(k) == v for other in others)}
        yield name, shared
        for kind, filled in by_kind.items():
            yield f"{name} in {kind}", {k: v for k, v in filled.items() if k not in shared}


if __name__ == "__main__":
    main()
