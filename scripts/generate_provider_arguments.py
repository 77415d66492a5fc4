"""Rewrites tfk8s_doctor/kube/providers/data/arguments/ from releases of the real providers.

    python -m scripts.generate_provider_arguments

"releases" lists them, oldest first. "blocks" has each distinct block once. The first is the
provider itself, whose members are its resource types and, as "data.TYPE", its data sources. A
member is [argument, block, required, inner]. The first three have a bit for each release in
which that holds, and `inner` is the position of its own block.
"""

from __future__ import annotations

import functools
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tests.e2e.harness import install, program
from tests.e2e.harness.programs import cache
from tfk8s_doctor.kube.providers.arguments import DATA

Json = dict[str, Any]

# The first and the last of each major version, and enough between to tell when a name came.
RELEASES = {
    "helm": """2.0.2 2.1.2 2.2.0 2.3.0 2.8.0 2.9.0 2.10.1 2.11.0 2.12.1 2.13.2 2.14.0 2.15.0 2.16.1
        2.17.0 3.0.2 3.1.2""".split(),
    "kubernetes": """2.0.3 2.3.2 2.6.1 2.11.0 2.16.1 2.20.0 2.23.0 2.27.0 2.31.0 2.35.1 2.38.0
        3.0.1 3.1.0""".split(),
}


def main() -> None:
    install()
    DATA.mkdir(exist_ok=True)
    for provider, releases in RELEASES.items():
        merged: Json = {}
        for position, release in enumerate(releases):
            _merge(merged, _as_block(_schema(provider, release)), 1 << position)
        positions: dict[str, int] = {}
        rows = ",\n".join([_row(merged, positions), *positions])
        text = f'{{"releases":{json.dumps(releases)},\n"blocks":[\n{rows}\n]}}\n'
        (DATA / f"{provider}.json").write_text(text)


def _schema(provider: str, release: str) -> Any:
    """A release never changes, so the answer is kept."""
    kept = cache() / "provider-schemas" / f"{provider}-{release}.json"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "main.tf").write_text(f'provider "{provider}" {{}}\n')
            run = functools.partial(subprocess.run, cwd=folder, check=True, capture_output=True)
            run(["micromamba", "create", "-yq", "-p", f"{folder}/env", _builds(provider)[release]])
            # Older packages put the program elsewhere.
            named = Path(folder, "env").rglob(f"terraform-provider-{provider}*")
            binary = max(filter(Path.is_file, named), key=lambda path: path.stat().st_size)
            mirror = Path(folder, "mirror/registry.terraform.io/hashicorp", provider, release)
            (mirror / "linux_amd64").mkdir(parents=True)
            (mirror / "linux_amd64" / f"terraform-provider-{provider}").symlink_to(binary)
            run([program("terraform"), "init", "-plugin-dir=mirror"])
            printed = run([program("terraform"), "providers", "schema", "-json"])
        kept.parent.mkdir(exist_ok=True)
        kept.write_bytes(printed.stdout)
    return next(iter(json.loads(kept.read_bytes())["provider_schemas"].values()))


@functools.cache
def _builds(provider: str) -> dict[str, str]:
    """By release. An address spares micromamba the solving, which takes most of its time."""
    command = ["micromamba", "search", "--json", "--override-channels", "-c", "conda-forge"]
    printed = subprocess.check_output([*command, f"terraform-provider-{provider}"])
    return {one["version"]: one["url"] for one in json.loads(printed)["result"]["pkgs"]}


def _as_block(schema: Json) -> Json:
    sources = {f"data.{name}": one for name, one in schema.get("data_source_schemas", {}).items()}
    return {"block_types": schema["resource_schemas"] | sources}


def _merge(members: Json, block: Json, bit: int) -> None:
    for name, attribute in block.get("attributes", {}).items():
        member = members.setdefault(name, [0, 0, 0, {}])
        member[0] |= bit
        member[2] |= bit if attribute.get("required") else 0
    for name, nested in block.get("block_types", {}).items():
        member = members.setdefault(name, [0, 0, 0, {}])
        member[1] |= bit
        member[2] |= bit if nested.get("min_items") else 0
        _merge(member[3], nested["block"], bit)


def _row(members: Json, positions: dict[str, int]) -> str:
    """Adds the blocks inside it to `positions`."""
    written = {}
    for name, (*bits, inner) in sorted(members.items()):
        text = _row(inner, positions)
        written[name] = [*bits, positions.setdefault(text, len(positions) + 1)]
    return json.dumps(written, separators=(",", ":"))


if __name__ == "__main__":
    main()
