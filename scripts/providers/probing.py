"""What real plans show of each attribute: its value when unset, and what a change to it does."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Iterator
from typing import Any

from scripts.providers.entries import (
    Json,
)
from scripts.providers.samples import filler
from tests.e2e.harness import Workspace

Place = tuple[str, ...]
PROBED_DEPTH = 2
UNKNOWN = "${terraform_data.pending.output}"


def configure(workspace: Workspace, bodies: dict[tuple[str, str], Json]) -> None:
    """One resource a line, so that an error's line names it."""
    lines = [json.dumps({kind: {name: body}}) for (kind, name), body in bodies.items()]
    workspace.write({"main.tf.json": '{"resource": [\n' + ",\n".join(lines) + "\n]}"})


def plan(workspace: Workspace, bodies: dict[tuple[str, str], Json]) -> dict[tuple[str, str], Json]:
    """The planned change of each resource that its provider accepts."""
    while True:
        configure(workspace, bodies)
        done = workspace.terraform("plan", "-json", "-refresh=false", "-out=plan", check=False)
        if done.returncode == 0:
            break
        errors = [
            event["diagnostic"]
            for event in map(json.loads, done.stdout.splitlines())
            if event["type"] == "diagnostic" and event["@level"] == "error"
        ]
        refused = {error["range"]["start"]["line"] for error in errors if "range" in error}
        # A provider's invalid plan has no range, but its text names the resource.
        details = " ".join(error["detail"] for error in errors if "range" not in error)
        kept = {
            (kind, name): body
            for line, ((kind, name), body) in enumerate(bodies.items(), 2)
            if line not in refused and not re.search(rf"\b{kind}\.{name}\b(?!-)", details)
        }
        if len(kept) == len(bodies):
            raise SystemExit(f"the plan fails: {errors[:3]}{done.stderr}")
        bodies = kept
    shown = json.loads(workspace.terraform("show", "-json", "plan").stdout)
    changes = {(c["type"], c["name"]): c["change"] for c in shown["resource_changes"]}
    return {key: changes[key] for key in bodies}


def first(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else value


def unset_members(entry: Json, body: Json, after: Any, unknown: Any) -> Iterator[Any]:
    """(entry, planned value, whether it is unknown) for all that the body leaves out."""
    for name, member in entry.get("members", {}).items():
        value, missing = after.get(name), unknown.get(name, False)
        if name not in body:
            yield member, value, missing is True
        elif isinstance(first(value), dict) and isinstance(first(body[name]), dict):
            yield from unset_members(member, first(body[name]), first(value), first(missing) or {})


def note_creation(entry: Json, body: Json, after: Json, unknown: Json) -> None:
    for member, value, missing in unset_members(entry, body, after, unknown):
        member.pop("unset", None)
        if missing or value is None:
            member["unset"] = "computed" if missing else "null"
        else:
            member["default"] = value


def establish(workspace: Workspace, schemas: Json, samples: Json, created: Any) -> Json:
    """A state instance of each type.

    Typed Kubernetes resources are not applied, since many wait for controllers or call a removed
    API. Their planned values stand in, which a plan without a refresh accepts.
    """
    states: Json = {}
    applied = {}
    for name, body in samples.items():
        if name.startswith("kubernetes_") and name != "kubernetes_manifest":
            change = created[name, "sample"]
            values = filled(schemas[name]["block"], change["after"], change["after_unknown"])
            states[name] = {"schema_version": schemas[name]["version"], "attributes": values}
        else:
            applied[name, "sample"] = body
    configure(workspace, applied)
    workspace.terraform("apply", "-auto-approve")
    state = json.loads((workspace.root / "terraform.tfstate").read_text())
    for resource in state["resources"]:
        if resource["name"] == "sample":
            states[resource["type"]] = resource["instances"][0]
    workspace.terraform("destroy", "-auto-approve")
    return states


def filled(block: Json, after: Json, unknown: Json) -> Json:
    values = dict(after)
    for name, missing in unknown.items():
        if nested := block.get("block_types", {}).get(name):
            if missing is True:
                values[name] = []
            elif isinstance(missing, list):
                pairs = zip(after[name], missing, strict=True)
                values[name] = [filled(nested["block"], *pair) for pair in pairs]
        elif missing is True:
            values[name] = filler(block["attributes"][name].get("type", "string"))
    return values


def arguments(block: Json, body: Json, place: Place = ()) -> Iterator[Place]:
    for name, schema in block.get("attributes", {}).items():
        if (schema.get("optional") or schema.get("required")) and name != "id":
            yield (*place, name)
    for name, nested in block.get("block_types", {}).items():
        if name in body and len(place) + 1 < PROBED_DEPTH:
            yield from arguments(nested["block"], body[name], (*place, name))


def probe(workspace: Workspace, schemas: Json, entries: Json, samples: Json, states: Json) -> None:
    """Plans a copy of each resource per argument, with that argument unknown."""
    bodies = {(name, "sample"): body for name, body in samples.items()}
    for name, body in samples.items():
        for place in arguments(schemas[name]["block"], body):
            target = bodies[name, "-".join(("probe", *place))] = copy.deepcopy(body)
            for step in place[:-1]:
                target = target[step]
            target[place[-1]] = UNKNOWN
    write_state(workspace, {key: states[key[0]] for key in bodies})
    pending = 'resource "terraform_data" "pending" {\n  input = jsondecode(timestamp())\n}\n'
    workspace.write({"pending.tf": pending})
    for (name, label), change in plan(workspace, bodies).items():
        entry = member = entries[name]
        if label == "sample":
            if change["actions"] != ["no-op"]:
                print(f"{name}: the unchanged sample plans {change['actions']}")
            continue
        for step in label.split("-")[1:]:
            member = member["members"][step]
        if change["actions"] != ["no-op"]:
            member["replaces"] = "delete" in change["actions"]
        if change["actions"] == ["update"]:
            seen = unset_members(
                entry, bodies[name, label], change["after"], change["after_unknown"]
            )
            for other, _, missing in seen:
                if other.get("unset") != "null":
                    # None for good, once two updates disagree.
                    same = other.setdefault("stable", not missing) == (not missing)
                    other["stable"] = not missing if same else None


def write_state(workspace: Workspace, instances: dict[tuple[str, str], Json]) -> None:
    def source(resource_type: str) -> str:
        name = resource_type.partition("_")[0]
        if name == "terraform":
            return "terraform.io/builtin/terraform"
        return f"registry.terraform.io/{'alekc' if name == 'kubectl' else 'hashicorp'}/{name}"

    resources = [
        {"mode": "managed", "type": kind, "name": name, "instances": [instance]}
        | {"provider": f'provider["{source(kind)}"]'}
        for (kind, name), instance in instances.items()
    ]
    state = {"version": 4, "serial": 1, "lineage": "probe", "resources": resources}
    workspace.write({"terraform.tfstate": json.dumps(state)})
