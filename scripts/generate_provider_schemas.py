"""Rewrites tfk8s_doctor/kube/providers/data/providers/ from what the real providers do.

    python -m scripts.generate_provider_schemas [PROVIDER...]

Types and sensitivity come from `terraform providers schema -json`. The rest is observed in two
plans: one creates a minimal resource of each type, and one makes each argument unknown in turn.

An entry has "type" (outermost first: "list map string") and, where they are known, "members",
"block", "sensitive", "unset" or "default", "replaces" and "stable".
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from pathlib import Path

from scripts.providers.entries import (
    Json,
    agreed,
    block_entry,
    correct,
)
from scripts.providers.probing import (
    establish,
    note_creation,
    plan,
    probe,
)
from scripts.providers.samples import PRESETS, SAMPLES, sample
from tests.e2e.harness import Cluster, Workspace, install, open_workspace, start_cluster
from tests.e2e.harness.programs import cache
from tfk8s_doctor.kube.providers.schemas import DATA, PROVIDERS

EXTRA_PROVIDERS = {"local": "2.9.0", "null": "3.3.0", "time": "0.14.0", "tls": "4.3.0"}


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
