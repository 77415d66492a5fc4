"""Which fields lose "", 0 or false on their way through a real API server.

The audit log shows a request's object after it was decoded and given its defaults, and before it
is validated. So each field can be probed in an object that holds next to nothing else.
"""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from scripts.schemas.servers import api_server
from tests.e2e.harness import HarnessError

Steps = tuple[tuple[str, str], ...]  # from the root: each definition, and the field taken in it
_ZEROS = {"string": "", "integer": 0, "number": 0, "boolean": False}
_SAMPLES = {"string": "1", "integer": 1, "number": 1, "boolean": True}
# Text that has a syntax of its own, of which "" is no instance.
_PARSED = ("date-time", "byte")


def probe(build: str, found: Mapping[str, Any], roots: Mapping[str, str]) -> dict[str, Any]:
    """By definition and field: "dropped", or "defaulted". Fields that keep a zero are left out."""
    definitions = found["definitions"]
    probes = list(_scalar_fields(definitions, roots))
    # That plugin would make each probe of a pod wait for a service account.
    with api_server(build, {"disable-admission-plugins": "ServiceAccount"}) as cluster:
        for number, (key, steps, zero) in enumerate(probes):
            api_version, kind = key.split()
            body = {**holding(definitions, steps, zero), "apiVersion": api_version, "kind": kind}
            prefix, _, plural = found["kinds"][key]["list"].rpartition("/")
            scope = "/namespaces/default" if found["kinds"][key]["namespaced"] else ""
            cluster.request("POST", f"{prefix}{scope}/{plural}?dryRun=All&probe={number}", body)
        cluster.request("GET", "/healthz")
        events = cluster.audit_events()
    decoded = {int(e["requestURI"].rpartition("=")[2]): e.get("requestObject") for e in events}
    lost: dict[str, dict[str, str]] = {}
    for number, (key, steps, zero) in enumerate(probes):
        if decoded.get(number) is None:
            raise HarnessError(f"the server did not decode the probe of {key} at {steps}")
        after = follow(definitions, steps, decoded[number])
        if json.dumps(after) != json.dumps(zero):
            definition, field = steps[-1]
            lost.setdefault(definition, {})[field] = "dropped" if after is None else "defaulted"
    return lost


def _scalar_fields(
    definitions: Mapping[str, Any], roots: Mapping[str, str]
) -> Iterator[tuple[str, Steps, object]]:
    """Each scalar field of each definition, by the shortest way to it."""
    pending: deque[tuple[str, Steps, str]] = deque((key, (), name) for key, name in roots.items())
    seen = set()
    while pending:
        key, above, name = pending.popleft()
        if name in seen or name.endswith(".ManagedFieldsEntry"):
            continue
        seen.add(name)
        for field, node in definitions[name].get("properties", {}).items():
            if not above and field in ("apiVersion", "kind", "status"):
                continue
            steps = (*above, (name, field))
            inner = node.get("items") or node.get("additionalProperties") or node
            if "$ref" in inner:
                pending.append((key, steps, target(inner)))
            if (zero := _zero(definitions, node)) is not None:
                yield key, steps, zero


def target(node: Mapping[str, Any]) -> str:
    return node["$ref"].rpartition("/")[2]


def _zero(definitions: Mapping[str, Any], node: Mapping[str, Any]) -> object:
    if "$ref" in node:
        return 0 if definitions[target(node)].get("format") == "int-or-string" else None
    return None if node.get("format") in _PARSED else _ZEROS.get(node.get("type"))


def holding(definitions: Mapping[str, Any], steps: Steps, value: Any) -> Any:
    """An object with the value at the end of the steps. Defaults may copy a required field."""
    for name, field in reversed(steps):
        fields = definitions[name]["properties"]
        if "items" in fields[field]:
            value = [value]
        elif "additionalProperties" in fields[field]:
            value = {"key": value}
        required = {
            other: _SAMPLES[fields[other]["type"]]
            for other in definitions[name].get("required", [])
            if fields[other].get("type") in _SAMPLES and fields[other].get("format") not in _PARSED
        }
        value = {**required, field: value}
    return value


def follow(definitions: Mapping[str, Any], steps: Steps, value: Any) -> object:
    for name, field in steps:
        node = definitions[name]["properties"][field]
        if (value := value.get(field)) is None:
            return None
        if "items" in node:
            value = value[0]
        elif "additionalProperties" in node:
            value = value["key"]
    return value
