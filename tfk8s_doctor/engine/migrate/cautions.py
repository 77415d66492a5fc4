"""What the user should know before applying a migration."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from tfk8s_doctor.engine.edits.trees import Tree
from tfk8s_doctor.engine.migrate.renames import Renames, blocks_by_root
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.graph import Graph
from tfk8s_doctor.remedy.abilities import abilities_of
from tfk8s_doctor.system.boundary import relative


def cautions(renames: Renames, tree: Tree, ours: set[Path], locks: Iterable[Path]) -> Iterator[str]:
    by_root = blocks_by_root(renames.going())
    checks = {f.directory: check for f, check in tree.checks.items() if f.directory in ours}
    for directory, check in checks.items():
        name, root = "this root" if check.name == "." else check.name, check.plan.root
        if unread := [node.name for node in root.tree.walk() if node.unread]:
            yield f"In {name}, we could not read {listed(unread)}; `check` says why."
        if not (blocks := by_root.get(directory)):
            continue
        if unseen := [one.name for one in renames.deployments[directory] if not one.is_seen]:
            which = f" in {listed(unseen, 6)}" if all(unseen) else ""
            yield (
                f"We have not seen the state of {name}{which}, and take the files as applied."
                " Where an object is not there, the plan stops."
            )
        if any("for_each = lookup(" in block.text for block in blocks):
            yield (
                f"The imports of {name} look their IDs up. Add a row for any other"
                " environment, or its apply forgets the objects and then finds that they exist."
            )
        nodes = [block.address for block in blocks if block.kind == "removed"]
        if late := _deferrable(check.plan.graph, nodes):
            yield (
                f"In {name}, an import that updates in place may put off {listed(late)} until the"
                " apply. See that the plan replaces nothing that uses such a value."
            )
        floor, abilities = max(block.needs for block in blocks), abilities_of(root)
        if not abilities.surely_has(floor):
            yield f"The blocks need {abilities.product} {floor[0]}.{floor[1]} or later."
    for lock in locks:
        yield f"{relative(lock)} still selects Helm provider 2: run `init -upgrade`."


def _deferrable(graph: Graph, imported: list[str]) -> list[str]:
    """The data sources that wait for these resources, and whose values reach a resource."""
    used = graph.sources(name for name, node in graph.nodes.items() if node.applies)
    return sorted(n for n in graph.dependents(imported) & used if graph.nodes[n].kind == "data")
