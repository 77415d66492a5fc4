"""Rewrites the shipped schemas, and the catalog's generated files, from their sources in git.

It also prints the kinds that a chart's entry in the catalog lacks.
"""

from __future__ import annotations

import argparse
import json
import re
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scripts.catalog.clones import Clone, dotted
from scripts.catalog.schema_table import History, read_sources, write_table
from tfk8s_doctor.kube.catalog.tables import DATA
from tfk8s_doctor.kube.schemas import table as shipped

_HEAD = "# Written by `python -m scripts.refresh_catalog`.\n"
_CHART_DEFAULT = re.compile(r'try\(var\.(\w+)\.chart_version, "([^"]+)"\)')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--clones",
        type=Path,
        help="a folder with clones at OWNER/NAME, with their tags; the others are cloned into it",
    )
    parser.add_argument(
        "--without", action="append", default=[], metavar="OWNER/NAME", help="leave a source out"
    )
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:

        @cache
        def clone_of(name: str) -> Clone | None:
            folder = options.clones or Path(temporary)
            return None if name in options.without else Clone.of(folder, name)

        histories = read_sources(clone_of)
        write_table(histories, shipped.DATA)
        for file in sorted(DATA.glob("modules/*.toml")):
            refresh_defaults(file, clone_of)
    for name, history in histories.items():
        print_lacking(DATA / "charts" / f"{name}.toml", history)


def print_lacking(file: Path, history: History) -> None:
    text = file.read_text() if file.exists() else None
    kinds = sorted(history[max(history)])
    if text and (lacking := [kind for _, kind in kinds if f'"{kind}"' not in text]):
        print(f"{file.stem} has kinds that its entry lacks: {', '.join(lacking)}")


def refresh_defaults(file: Path, clone_of: Callable[[str], Clone | None]) -> None:
    """The chart versions that each release of a module installs unless it is told otherwise."""
    entry = tomllib.loads(file.read_text())["module"][0]
    source = entry["sources"][0]
    if not (DATA / "defaults" / file.name).exists():
        return
    if (clone := clone_of(source["repository"])) is None:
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


def _write(name: str, key: str, table: dict[str, Any], clone: Clone, path: str, tag: str) -> None:
    source = {"repository": clone.name, "path": path, "commit": clone.commit(tag)}
    lines = [f"{n} = {_value(item)}\n" for n, item in {"sources": [source], **table}.items()]
    (DATA / name).parent.mkdir(exist_ok=True)
    (DATA / name).write_text("".join([_HEAD, f"[[{key}]]\n", *lines]))


def _value(data: Any) -> str:
    if not isinstance(data, list):
        return json.dumps(data)
    rows = (", ".join(f"{key} = {json.dumps(row[key])}" for key in row) for row in data)
    return "[\n" + "".join(f"  {{ {row} }},\n" for row in rows) + "]"


if __name__ == "__main__":
    main()
