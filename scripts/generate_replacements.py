"""Writes kube/providers/data/replacements.json: which changes replace a typed resource.

    python -m scripts.generate_replacements

A provider's schema does not say so, but a plan does, in `replace_paths`. Each type is planned
twice against a made-up state: with every argument at any depth unknown, and with one block fewer
of each kind. A path stands for all below it, and one that ends in ".#" for the number of blocks.
Only what holds for both major versions of the provider is kept.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scripts.generate_provider_schemas import initialise
from scripts.providers.entries import Json
from scripts.providers.probing import UNKNOWN, plan, write_state
from scripts.providers.samples import filler
from tests.e2e.harness import Cluster, install, open_workspace, start_cluster
from tfk8s_doctor.kube.providers.typed import TYPED_KINDS

TABLE = Path(__file__).parents[1] / "tfk8s_doctor" / "kube/providers/data" / "replacements.json"
_PENDING = 'resource "terraform_data" "pending" {\n  input = jsondecode(timestamp())\n}\n'
_EXCLUDED_BY_NAME = "generate_name"


def main() -> None:
    install()
    with start_cluster() as cluster:
        current, older = (observe(cluster, older=older) for older in (False, True))
    table = {}
    for name, (block, paths) in current.items():
        agreed = paths & older[name][1] if name in older else paths
        table[name] = sorted(_shortest(block, "", agreed))
    rows = ",\n".join(f'"{name}":{json.dumps(" ".join(table[name]))}' for name in sorted(table))
    TABLE.write_text(f"{{\n{rows}\n}}\n")


def observe(cluster: Cluster, *, older: bool) -> dict[str, tuple[Json, set[str]]]:
    with open_workspace(cluster, older_provider=older) as workspace:
        initialise(workspace, "kubernetes")
        printed = json.loads(workspace.terraform("providers", "schema", "-json").stdout)
        schemas = {
            name: schema
            for source in printed["provider_schemas"].values()
            for name, schema in source.get("resource_schemas", {}).items()
            if name in TYPED_KINDS
        }
        states = {
            (name, label): {
                "schema_version": schema["version"],
                "attributes": _recorded(schema["block"], surplus=label == "fewer"),
            }
            for name, schema in schemas.items()
            for label in ("unknown", "fewer")
        }
        write_state(workspace, states)
        workspace.write({"pending.tf": _PENDING})
        changes = plan(workspace, {key: _unknown(schemas[key[0]]["block"]) for key in states})
    found: dict[str, tuple[Json, set[str]]] = {}
    for name, schema in schemas.items():
        for label in {"unknown", "fewer"} - {label for kind, label in changes if kind == name}:
            print(f"{name}: the provider refuses the probe {label!r}")
        values, counts = (_paths(changes.get((name, one), {})) for one in ("unknown", "fewer"))
        blocks = set(_blocks(schema["block"], ""))
        found[name] = schema["block"], values | {f"{path}.#" for path in counts & blocks}
    return found


def _arguments(block: Json) -> list[str]:
    return [
        name
        for name, schema in block.get("attributes", {}).items()
        if (schema.get("optional") or schema.get("required"))
        and name not in ("id", _EXCLUDED_BY_NAME)
        and not schema.get("write_only")
        and not name.endswith("_wo_revision")
    ]


def _nested(block: Json) -> dict[str, Json]:
    return {name: one for name, one in block.get("block_types", {}).items() if name != "timeouts"}


def _unknown(block: Json) -> Json:
    inner = {name: _unknown(one["block"]) for name, one in _nested(block).items()}
    return dict.fromkeys(_arguments(block), UNKNOWN) | inner


def _recorded(block: Json, *, surplus: bool) -> Json:
    values: dict[str, Any] = {
        name: filler(schema["type"]) or True  # the provider sees no change from false
        for name, schema in block.get("attributes", {}).items()
        if "type" in schema and not schema.get("write_only") and name != _EXCLUDED_BY_NAME
    }
    for name, one in _nested(block).items():
        item = _recorded(one["block"], surplus=surplus)
        values[name] = item if one["nesting_mode"] == "single" else [item, *([{}] * surplus)]
    return values


def _paths(change: Json) -> set[str]:
    paths = change.get("replace_paths", [])
    return {".".join(step for step in path if isinstance(step, str)) for path in paths}


def _blocks(block: Json, above: str) -> Iterator[str]:
    for name, one in _nested(block).items():
        yield above + name
        yield from _blocks(one["block"], f"{above}{name}.")


def _shortest(block: Json, above: str, paths: set[str]) -> list[str]:
    """A block stands for its members where each of them replaces."""
    found = [above + name for name in _arguments(block) if above + name in paths]
    for name, one in _nested(block).items():
        path = above + name
        inner = _shortest(one["block"], f"{path}.", paths)
        members = {f"{path}.{m}" for m in (*_arguments(one["block"]), *_nested(one["block"]))}
        if path in paths or (members and members <= set(inner)):
            found.append(path)
        else:
            found += inner + ([f"{path}.#"] if f"{path}.#" in paths else [])
    return found


if __name__ == "__main__":
    main()
