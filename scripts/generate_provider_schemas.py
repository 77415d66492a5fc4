"""Rewrites tfk8s_doctor/kube/data/providers/ from what the real providers do.

    python -m scripts.generate_provider_schemas [PROVIDER...]

Types and sensitivity come from `terraform providers schema -json`. The rest is observed in two
plans: one creates a minimal resource of each type, and one makes each argument unknown in turn.

An entry has "type" (outermost first: "list map string") and, where they are known, "members",
"block", "sensitive", "unset" or "default", "replaces" and "stable".
"""

from __future__ import annotations

import copy
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tests.e2e.harness import Cluster, Workspace, install, open_workspace, start_cluster
from tests.e2e.harness.programs import cache
from tfk8s_doctor.kube.provider_schemas import DATA, PROVIDERS

Json = dict[str, Any]
Place = tuple[str, ...]

DEPTH = 3  # names in a path; a pod spec would go on for ten more
PROBED_DEPTH = 2
EXTRA_PROVIDERS = {"local": "2.9.0", "null": "3.3.0", "time": "0.14.0", "tls": "4.3.0"}
UNKNOWN = "${terraform_data.pending.output}"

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
# Worked out from other arguments during the plan, so one sample says nothing of the next.
DERIVED = {
    "helm_release": ("version", "manifest", "resources"),
    "kubectl_manifest": ("api_version", "kind", "name", "namespace", "yaml_body_parsed"),
    "kubernetes_manifest": ("object",),
}
# Whether a change replaces the resource depends on what changes inside.
SOMETIMES_REPLACES = {
    "kubectl_manifest": ("yaml_body", "override_namespace"),
    "kubernetes_manifest": ("manifest", "object"),
}
# Lists of blocks in helm 2.x, and objects or lists of them in 3.x.
TYPE_VARIES = {"helm_release": ("metadata", "postrender", "set", "set_list", "set_sensitive")}


def main(providers: list[str]) -> None:
    install()
    with start_cluster() as cluster:
        for provider in providers:
            versions, resources = observe(cluster, provider, older=False)
            if provider == "kubernetes":
                older_versions, older = observe(cluster, provider, older=True)
                versions = older_versions + versions
                for name, entry in older.items():
                    resources[name] = agreed(resources.get(name, entry), entry)
            save(provider, versions, resources)


def observe(cluster: Cluster, provider: str, *, older: bool) -> tuple[list[str], Json]:
    with open_workspace(cluster, older_provider=older) as workspace:
        version = initialise(workspace, provider)
        printed = json.loads(workspace.terraform("providers", "schema", "-json").stdout)
        schemas = {
            name: schema
            for source in printed["provider_schemas"].values()
            for name, schema in source.get("resource_schemas", {}).items()
            if name.startswith(f"{provider}_")
        }
        entries = {name: block_entry(schema["block"], 0) for name, schema in schemas.items()}
        samples = {n: sample(s["block"]) | SAMPLES.get(n, {}) for n, s in schemas.items()}
        created = plan(workspace, {(name, "sample"): body for name, body in samples.items()})
        for (name, _), change in created.items():
            note_creation(entries[name], samples[name], change["after"], change["after_unknown"])
        if missed := sorted(set(samples) - {name for name, _ in created}):
            print(f"{provider} {version}: no valid sample of {', '.join(missed)}")
        samples = {
            name: samples[name]
            | {k: v for k, v in PRESETS.items() if k in entries[name]["members"]}
            for name, _ in created
        }
        states = establish(workspace, schemas, samples, created)
        probe(workspace, schemas, entries, samples, states)
    for name, entry in entries.items():
        correct(name, entry["members"])
    return [version], entries


def initialise(workspace: Workspace, provider: str) -> str:
    """Returns the provider's version."""
    source = f"{'alekc' if provider == 'kubectl' else 'hashicorp'}/{provider}"
    access = {"config_path": str(workspace.kubeconfig)}
    settings = {"kubernetes": access, "kubectl": access, "helm": {"kubernetes": access}}
    setup: Json = {"resource": {"terraform_data": {"built_in": {}}}}
    if provider != "terraform":
        setup["terraform"] = {"required_providers": {provider: {"source": source}}}
        setup["provider"] = {provider: settings.get(provider, {})}
    chart = "apiVersion: v2\nname: sample\nversion: 1.0.0\n"
    workspace.write({"setup.tf.json": json.dumps(setup), "chart/Chart.yaml": chart})
    extra = [f"-plugin-dir={extra_plugins()}"] if provider in EXTRA_PROVIDERS else []
    workspace.terraform("init", *extra)
    versions = json.loads(workspace.terraform("version", "-json").stdout)
    return str(next(iter(versions["provider_selections"].values()), versions["terraform_version"]))


def extra_plugins() -> Path:
    prefix = cache() / "-".join(["extra", *EXTRA_PROVIDERS.values()])
    if not (prefix / "plugins").is_dir():
        shutil.rmtree(prefix, ignore_errors=True)
        packages = [f"terraform-provider-{name}={pin}" for name, pin in EXTRA_PROVIDERS.items()]
        options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
        subprocess.run(["micromamba", "create", *options, "-p", prefix, *packages], check=True)
    return prefix / "plugins"


def block_entry(block: Json, depth: int) -> Json:
    if depth >= DEPTH:
        return {"type": "object"}
    members = {n: attribute_entry(a, depth + 1) for n, a in block.get("attributes", {}).items()}
    for name, nested in block.get("block_types", {}).items():
        inner = block_entry(nested["block"], depth + 1)
        members[name] = nested_in(nested["nesting_mode"], inner) | {"block": True}
    return {"type": "object", "members": dict(sorted(members.items()))}


def attribute_entry(schema: Json, depth: int) -> Json:
    if nested := schema.get("nested_type"):
        entry = nested_in(nested["nesting_mode"], block_entry(nested, depth))
    else:
        entry = type_entry(schema["type"])
    if schema.get("sensitive"):
        entry["sensitive"] = True
    if schema.get("computed") and not schema.get("optional"):
        entry["unset"] = "computed"
    return entry


def type_entry(kind: Any) -> Json:
    if isinstance(kind, str):
        return {"type": kind}
    if kind[0] == "object":
        members = {name: type_entry(member) for name, member in sorted(kind[1].items())}
        return {"type": "object", "members": members}
    return nested_in(kind[0], type_entry(kind[1]))


def nested_in(mode: str, entry: Json) -> Json:
    return entry if mode in ("single", "group") else entry | {"type": f"{mode} {entry['type']}"}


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


def correct(resource_type: str, members: Json) -> None:
    for name in DERIVED.get(resource_type, ()):
        for key in ("unset", "default", "stable"):
            members[name].pop(key, None)
    for name in SOMETIMES_REPLACES.get(resource_type, ()):
        members[name].pop("replaces", None)
    for name in TYPE_VARIES.get(resource_type, ()):
        members[name]["type"] = "dynamic"


def agreed(current: Json, older: Json) -> Json:
    """What holds for both versions. A member that only one has is kept as it is."""
    entry = {"type": "dynamic"} | {k: v for k, v in current.items() if older.get(k) == v}
    if current.get("sensitive") or older.get("sensitive"):
        entry["sensitive"] = True  # type: ignore[assignment]
    ours, theirs = current.get("members", {}), older.get("members", {})
    if both := theirs | ours:
        members = {name: agreed(both[name], theirs.get(name, both[name])) for name in sorted(both)}
        return entry | {"members": members}
    return entry


def save(provider: str, versions: list[str], resources: Json) -> None:
    """One resource a line, and each distinct one once."""
    owners: dict[str, str] = {}
    aliases = {}
    for name, entry in sorted(resources.items()):
        text = json.dumps(entry, separators=(",", ":"), sort_keys=True)
        if owners.setdefault(text, name) != name:
            aliases[name] = owners[text]
    rows = ",\n".join(f'"{name}":{text}' for text, name in owners.items())
    head = f'"versions":{json.dumps(versions)},\n"aliases":{json.dumps(aliases)}'
    DATA.mkdir(parents=True, exist_ok=True)
    (DATA / f"{provider}.json").write_text(f'{{{head},\n"resources":{{\n{rows}\n}}}}\n')
    print(f"{provider}: {len(resources)} resource types", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(PROVIDERS))
