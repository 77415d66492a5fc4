"""Rewrites the catalog's generated files from git clones of its sources.

    python -m scripts.refresh_catalog CLONES

CLONES holds a clone at OWNER/NAME, with its tags, for each repository to be read. Files whose
source is not there stay as they are. It also prints the kinds that a chart's entry lacks.
"""

from __future__ import annotations

import json
import re
import sys
import textwrap
import tomllib
from pathlib import Path
from typing import Any

from scripts.catalog.clones import Clone, dotted
from scripts.catalog.served import changes, chart_releases, kinds_at
from tfk8s_doctor.kube.catalog.tables import DATA
from tfk8s_doctor.model.versions import parse_version

SCHEMAS = "datreeio/CRDs-catalog"  # JSON schemas, in a folder for each API group
_HEAD = "# Written by `python -m scripts.refresh_catalog`.\n"
_CHART_DEFAULT = re.compile(r'try\(var\.(\w+)\.chart_version, "([^"]+)"\)')


def main(clones: Path) -> None:
    for file in sorted(DATA.glob("charts/*.toml")):
        refresh_served(file, clones)
    for file in sorted(DATA.glob("modules/*.toml")):
        refresh_defaults(file, clones)
    if clone := Clone.find(clones, SCHEMAS):
        refresh_schemas(clone)


def refresh_served(file: Path, clones: Path) -> None:
    """For the first entry of the file, which is upstream's own chart."""
    entry = tomllib.loads(text := file.read_text())["chart"][0]
    source, known = entry["sources"][0], re.search(r"# version (\S+)", text)
    clone = Clone.find(clones, source["repository"])
    if not (clone and known and entry.get("crds")):
        return
    paths = [item["path"] for item in entry["sources"] if item["repository"] == clone.name]
    tags = chart_releases(clone, entry["name"], paths[0], known[1], source["commit"])
    oldest = parse_version(entry.get("oldest", "0")) or (0, 0, 0)
    history = {v: kinds_at(clone, tag, paths) for v, tag in tags.items() if v >= oldest}
    if not (rows := changes(history)):
        print(f"{entry['name']}: no release with a CRD was found")
        return
    newest = max(history)
    table = {"newest": dotted(newest), "changes": rows}
    _write(f"served/{file.name}", "served", table, clone, paths[0], tags[newest])
    if lacking := [kind for _, kind in sorted(history[newest]) if f'"{kind}"' not in text]:
        print(
            f"{entry['name']} {dotted(newest)} has kinds that its entry lacks: {', '.join(lacking)}"
        )


def refresh_defaults(file: Path, clones: Path) -> None:
    """The chart versions that each release of a module installs unless it is told otherwise."""
    entry = tomllib.loads(file.read_text())["module"][0]
    source = entry["sources"][0]
    if (clone := Clone.find(clones, source["repository"])) is None:
        return
    tags, rows, before = clone.releases("v"), [], dict[str, str]()
    for version, tag in tags.items():
        now = dict(_CHART_DEFAULT.findall(clone.text(f"{tag}:{source['path']}")))
        changed = (name for name in now if now[name] != before.get(name))
        rows += [{"since": dotted(version), "inputs": n, "version": now[n]} for n in changed]
        before = now
    if rows:
        table = {"address": entry["addresses"][0], "changes": rows}
        _write(f"defaults/{file.name}", "defaults", table, clone, source["path"], tags[max(tags)])


def refresh_schemas(clone: Clone) -> None:
    """A group counts only if every version of every kind has a root schema with properties."""
    groups: dict[str, bool] = {}
    for path, blob in clone.blobs("HEAD", ["."]):
        if found := re.fullmatch(r"([a-z0-9-]+(?:\.[a-z0-9-]+)+)/[^/]+\.json", path):
            groups[found[1]] = groups.get(found[1], True) and _has_properties(clone.text(blob))
    table = {"groups": sorted(group for group in groups if groups[group])}
    _write("schemas/groups.toml", "schemas", table, clone, ".", "HEAD")


def _has_properties(text: str) -> bool:
    try:
        return bool(json.loads(text).get("properties"))
    except (ValueError, AttributeError):
        return False


def _write(name: str, key: str, table: dict[str, Any], clone: Clone, path: str, tag: str) -> None:
    source = {"repository": clone.name, "path": path, "commit": clone.commit(tag)}
    lines = [f"{n} = {_value(item)}\n" for n, item in {"sources": [source], **table}.items()]
    (DATA / name).parent.mkdir(exist_ok=True)
    (DATA / name).write_text("".join([_HEAD, f"[[{key}]]\n", *lines]))


def _value(data: Any) -> str:
    if not isinstance(data, list):
        return json.dumps(data)
    if isinstance(data[0], dict):
        rows = (", ".join(f"{key} = {json.dumps(row[key])}" for key in row) for row in data)
        return "[\n" + "".join(f"  {{ {row} }},\n" for row in rows) + "]"
    lines = textwrap.wrap(json.dumps(data)[1:-1] + ",", 98, break_on_hyphens=False)
    return "[\n" + "".join(f"  {line}\n" for line in lines) + "]"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
