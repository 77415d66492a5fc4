"""`check --first-apply` on a folder of checkouts: python -m benchmarks.repositories FOLDER

Prints a table, then each error, each root that could not be checked, and each manifest block whose
kind was not resolved. Exits 1 on a fault in the checker, or if under 95% of the kinds are resolved,
or if under 85% of the custom resources meet a schema.
"""

from __future__ import annotations

import json
import subprocess
import sys
from collections import Counter
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import gaps, origins_of
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span

Resolution = Literal["unresolved", "required input", "resolved"]
_WORST_FIRST: tuple[Resolution, ...] = ("unresolved", "required input", "resolved")
FEWEST_RESOLVED = 0.95
FEWEST_WITH_SCHEMA = 0.85
COLUMNS = ("roots", "refused", "objects", "error", "warning", "note", *_WORST_FIRST[::-1])
COLUMNS += ("custom", "with schema")


def report_of(checkout: Path) -> dict[str, Any]:
    command = [sys.executable, "-m", "tfk8s_doctor", "check", "--first-apply", "--format", "json"]
    done = subprocess.run(command, cwd=checkout, capture_output=True, text=True)
    if not done.stdout or "a fault in tfk8s-doctor" in done.stdout:
        sys.exit(f"{checkout.name}: {done.stderr or 'a fault in tfk8s-doctor'}")
    document: dict[str, Any] = json.loads(done.stdout)
    return document


def resolutions(checkout: Path) -> dict[Span, Resolution]:
    """For each kubernetes_manifest block. One that no root turns on is evaluated in its module."""
    blocks: dict[Span, Resolution] = {}
    folders: dict[Span, Folder] = {}
    with chdir(checkout), Run(Options(first_apply=True)) as run:

        def visit(folder: Folder) -> None:
            with suppress(InputError):
                inventory = run.examine(folder).inventory
                for node in inventory.plan.root.tree.walk():
                    alone = Folder(node.module.directory, folder.engine, False, folder.found_under)
                    for name, block in node.module.resources.items():
                        if name.startswith("kubernetes_manifest."):
                            folders.setdefault(block.header, alone)
                for obj in inventory.manifests:
                    header = obj.resource.block.header
                    known = blocks.get(header, "unresolved")
                    blocks[header] = max(known, _resolution(obj), key=_WORST_FIRST.index)

        for folder in run.folders(["."]):
            visit(folder)
        for folder in {folders[header] for header in folders.keys() - blocks.keys()}:
            visit(replace(folder, is_root=False))
    return {header: blocks.get(header, "unresolved") for header in sorted(folders)}


def custom_resources(checkout: Path) -> Counter[str]:
    """In a default run: those that blocks declare, and how many of them meet a schema."""
    counts: Counter[str] = Counter()
    with chdir(checkout), Run(Options()) as run:
        for folder in run.folders(["."]):
            with suppress(InputError):
                inventory = run.examine(folder).inventory
                for obj in inventory.declared:
                    if (status := inventory.kinds.status(obj)) and status.custom and obj.gvk:
                        has_schema = bool(status.schema or status.coming_schema)
                        counts["custom"] += 1
                        counts["with schema" if has_schema else f"no schema: {obj.gvk.group}"] += 1
    return counts


def _resolution(obj: KubeObject) -> Resolution:
    """A manifest that is unknown until apply counts if the later stages can tell its kind."""
    config = obj.applier.read(obj.resource.eventual_argument)
    if config.gvk:
        return "resolved"
    origins = origins_of(gaps(dig(config.body, "apiVersion"), dig(config.body, "kind")))
    nodes = obj.resource.plan.graph.nodes.values()
    required = {
        node.span
        for node in nodes
        if node.kind == "variable"
        and "default" not in node.owner.module.variables[node.name].body.attributes
    }
    from_input = bool(origins) and all(origin.span in required for origin in origins)
    return "required input" if from_input else "unresolved"


def main(top: Path) -> int:
    total: Counter[str] = Counter()
    details: list[str] = []
    print(f"| Repository | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    for checkout in sorted(path for path in top.resolve().iterdir() if path.is_dir()):
        report, blocks = report_of(checkout), resolutions(checkout)
        counts = Counter[str]([*blocks.values(), *(f["severity"] for f in report["findings"])])
        counts.update(
            roots=len(report["roots"]),
            refused=len(report["failures"]),
            objects=sum(root["objects"] for root in report["roots"]),
        )
        counts += custom_resources(checkout)
        total += counts
        print(f"| {checkout.name} | {' | '.join(str(counts[name]) for name in COLUMNS)} |")
        for item in (f for f in report["findings"] if f["severity"] == "error"):
            place = f"{checkout.name}/{item['location']['path']}:{item['location']['line']}"
            details.append(f"error {place} {item['address']}: {item['message']}")
        details += [
            f"refused {checkout.name}/{f['root']}: {f['message']}" for f in report["failures"]
        ]
        details += [
            f"unresolved {Path(span.path).relative_to(checkout.parent)}:{span.line}"
            for span, resolution in blocks.items()
            if resolution == "unresolved"
        ]
    print(f"| all | {' | '.join(str(total[name]) for name in COLUMNS)} |", "", *details, sep="\n")
    share = total["resolved"] / ((total["resolved"] + total["unresolved"]) or 1)
    print(
        f"\nResolved: {share:.1%} of the blocks that do not take their kind from a required input."
    )
    met = total["with schema"] / (total["custom"] or 1)
    print(f"Checked against a schema: {met:.1%} of the custom resources.")
    print(*(f"{name} ({n})" for name, n in total.most_common() if "no schema" in name), sep="\n")
    return int(share < FEWEST_RESOLVED or met < FEWEST_WITH_SCHEMA)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
