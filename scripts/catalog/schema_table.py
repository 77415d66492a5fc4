"""Builds the shipped schemas, in the format that `kube/schemas/table.py` reads."""

from __future__ import annotations

import gzip
import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from scripts.catalog.clones import Clone, dotted
from scripts.catalog.crds import Crd, Kind, crds_at
from tfk8s_doctor.kube.catalog.tables import DATA as CATALOG
from tfk8s_doctor.kube.schema import with_children
from tfk8s_doctor.kube.schemas.table import INDEX, SUFFIX, UNNUMBERED
from tfk8s_doctor.model.versions import Version, parse_version

SOURCES = tomllib.loads(Path(__file__).with_name("sources.toml").read_text())
# The opening words of the licences that we take.
_LICENCES = {
    "Apache-2.0": r"Apache License,?\s+Version 2\.0",
    "MIT": r"Permission is hereby granted, free of charge",
}

History = dict[Version, dict[Kind, Crd]]  # oldest first


def read_sources(clone_of: Callable[[str], Clone | None]) -> dict[str, History]:
    histories = {}
    for source in SOURCES["releases"]:
        if clone := clone_of(source["repository"]):
            _check_licence(clone, source["licence"])
            histories[source["name"]] = history = _history(clone, source)
            first, last = dotted(min(history)), dotted(max(history))
            print(f"{source['name']}: {len(history)} releases, {first} to {last}", flush=True)
    if clone := clone_of(SOURCES["collection"]["repository"]):
        _check_licence(clone, SOURCES["collection"]["licence"])
        patterns = [group for project in SOURCES["projects"] for group in project["groups"]]
        folders = clone.git("ls-tree", "--name-only", "HEAD", "definitions/").split()
        wanted = [f for f in folders if any(fnmatch(f, f"definitions/{p}") for p in patterns)]
        histories[UNNUMBERED] = {(0, 0, 0): crds_at(clone, "HEAD", wanted)}
    return histories


def _check_licence(clone: Clone, licence: str) -> None:
    texts = (clone.text(f"HEAD:{name}") for name in ("LICENSE", "LICENSE.md", "LICENSE.txt"))
    if not any(re.search(_LICENCES[licence], text) for text in texts):
        raise SystemExit(f"{clone.name} is not under {licence}, as sources.toml says it is")


def _history(clone: Clone, source: dict[str, Any]) -> History:
    """Where `source` does not say, the chart's entry in the catalog does."""
    if "tags" in source:
        tags, paths, oldest = clone.releases(source["tags"]), source["paths"], source["oldest"]
    else:
        text = (CATALOG / "charts" / f"{source['name']}.toml").read_text()
        entry, known = tomllib.loads(text)["chart"][0], re.findall(r"# version (\S+)", text)[0]
        paths = [item["path"] for item in entry["sources"] if item["repository"] == clone.name]
        tags = _chart_releases(clone, entry["name"], paths[0], known, entry["sources"][0]["commit"])
        oldest = entry.get("oldest", "0")
    floor = parse_version(oldest) or (0, 0, 0)
    history = {v: crds_at(clone, tag, paths) for v, tag in tags.items() if v >= floor}
    if not any(history.values()):
        raise SystemExit(f"{source['name']}: no release with a CRD was found")
    return history


def _chart_releases(
    clone: Clone, name: str, path: str, known: str, commit: str
) -> dict[Version, str]:
    """The tag of each version. `known` is the one at `commit`, which shows how tags are named."""
    version = parse_version(known)
    for prefix in (rf"{re.escape(name)}(?:-chart)?-v?|helm-chart-", "v"):
        tags = clone.releases(prefix)
        if version in tags and (prefix != "v" or clone.commit(tags[version]) == commit):
            return tags
    # The tags count something else, so the chart must say.
    found: dict[Version, str] = {}
    for tag in clone.releases("v").values():
        written = re.search(r"^version: *(\S+)", clone.text(f"{tag}:{path}/Chart.yaml"), re.M)
        if written and (own := parse_version(written[1])):
            found.setdefault(own, tag)
    return dict(sorted(found.items())) if version in found else {}


class _GroupFile:
    def __init__(self) -> None:
        self.nodes: dict[str, int] = {}
        self.kinds: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(dict)
        self._roots: dict[str, int] = {}

    def record(self, crd: Crd) -> dict[str, Any]:
        served = {name: self._root(text) if text else None for name, text in crd.served.items()}
        optional = {"unserved": crd.unserved, "ruled": crd.ruled}
        return {"namespaced": crd.namespaced, "served": served} | {
            key: names for key, names in optional.items() if names
        }

    def _root(self, text: str) -> int:
        if text not in self._roots:
            self._roots[text] = self._position(json.loads(text))
        return self._roots[text]

    def _position(self, node: dict[str, Any]) -> int:
        return self.nodes.setdefault(_json(with_children(node, self._position)), len(self.nodes))

    def packed(self) -> bytes:
        return f'{{"nodes":[{",".join(self.nodes)}],"kinds":{_json(self.kinds)}}}'.encode()


def write_table(histories: dict[str, History], folder: Path) -> None:
    files: dict[str, _GroupFile] = defaultdict(_GroupFile)
    for chart, history in histories.items():
        before: dict[Kind, Crd] = {}
        for version, crds in history.items():
            for (group, kind), crd in sorted(crds.items()):
                if chart not in SOURCES["bundled"].get(group, [chart]):
                    crd = crd._replace(served=dict.fromkeys(crd.served), ruled=())
                rows = files[group].kinds[kind].setdefault(chart, [])
                if crds[group, kind] != before.get((group, kind)):
                    rows.append({"first": version, **files[group].record(crd)})
                rows[-1]["last"] = version
            for group, kind in before.keys() - crds.keys():
                files[group].kinds[kind][chart][-1]["dropped"] = version
            before = crds
        for group, kind in before:
            files[group].kinds[kind][chart][-1]["current"] = True
    folder.mkdir(exist_ok=True)
    index = {
        chart: f"{dotted(min(history))} to {dotted(max(history))}"
        for chart, history in histories.items()
        if chart != UNNUMBERED
    }
    (folder / INDEX).write_text(json.dumps(index, indent=1, sort_keys=True) + "\n")
    stale = set(folder.glob(f"*{SUFFIX}"))
    for group, file in files.items():
        if re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)+", group):
            path, data = folder / (group + SUFFIX), file.packed()
            # Builds of zlib compress differently, which would show as a change.
            if path not in stale or gzip.decompress(path.read_bytes()) != data:
                path.write_bytes(gzip.compress(data, mtime=0))
            stale.discard(path)
    for path in stale:
        path.unlink()


def _json(data: object) -> str:
    return json.dumps(data, separators=(",", ":"))
