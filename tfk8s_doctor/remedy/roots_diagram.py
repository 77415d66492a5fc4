"""The diagrams of several roots as one, with a group for each apply."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tfk8s_doctor.analysis.needs import needs_of
from tfk8s_doctor.model.address import parse_address
from tfk8s_doctor.plan.targeting import Targeting
from tfk8s_doctor.remedy.diagram import Arrow, Box, Diagram
from tfk8s_doctor.remedy.stages.planner import Sequence, Stage, Staging
from tfk8s_doctor.remedy.stages.turns import Turn, turns_of

_WHOLE = Stage((), ())


def diagram_of_roots(stagings: Mapping[str, Staging], diagrams: Mapping[str, Diagram]) -> Diagram:
    turns, loops = turns_of(stagings)
    loops += (loop for diagram in diagrams.values() for loop in diagram.sequence.loops)
    placed = {
        root: dict(_placed(root, diagram, stagings[root], [] if loops else turns))
        for root, diagram in diagrams.items()
    }
    arrows = {
        replace(arrow, start=placed[root][arrow.start], end=placed[root][arrow.end])
        for root, diagram in diagrams.items()
        for arrow in diagram.arrows
    }
    by_node = {(root, box.node): box for root, own in placed.items() for box in own.values()}
    last = {turn.root: at for at, turn in enumerate([] if loops else turns)}

    def box_for(root: str, node: str) -> Box:
        box = Box(last.get(root, 0), f"{root}: {node}", "data", node)
        return by_node.setdefault((root, node), box)

    needs = [
        (root, need)
        for root, staging in stagings.items()
        for need in needs_of(staging.inventories[0])
        if need.kind != "handover"
    ]
    mutual = _in_circles({(root, need.root) for root, need in needs if need.is_pending})
    for root, need in needs:
        end = box_for(need.root, need.source.node if need.source else "outputs")
        blocks = (need.kind,) if need.is_pending else ()
        is_fault = need.is_pending and (root, need.root) in mutual
        arrows.add(Arrow(box_for(root, need.address.node), end, blocks, is_fault))
    boxes = {*by_node.values(), *(box for own in placed.values() for box in own.values())}
    return Diagram(
        Sequence(tuple(_stage_of(turn, stagings) for turn in turns), tuple(loops)),
        tuple(sorted(boxes)),
        tuple(sorted(arrows)),
        sum(diagram.omitted for diagram in diagrams.values()),
        tuple(turn.root for turn in turns),
    )


def _in_circles(waits: set[tuple[str, str]]) -> set[tuple[str, str]]:
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_edges_from(waits)
    return {(root, other) for root, other in waits if nx.has_path(graph, other, root)}


def _placed(
    root: str, diagram: Diagram, staging: Staging, turns: list[Turn]
) -> Iterator[tuple[Box, Box]]:
    """Each box, and the same in the first apply that takes it in."""
    graph = staging.inventories[0].plan.graph
    own = {at: turn.apply for at, turn in enumerate(turns) if turn.root == root}
    nodes = {
        at: Targeting(graph, map(parse_address, apply.targets)).nodes
        for at, apply in own.items()
        if isinstance(apply, Stage)
    }
    for box in diagram.boxes:
        at = next((at for at in own if own[at] == box.stage or box.node in nodes.get(at, ())), 0)
        yield box, replace(box, stage=at, label=f"{root}: {box.label}")


def _stage_of(turn: Turn, stagings: Mapping[str, Staging]) -> Stage:
    if isinstance(turn.apply, Stage):
        return turn.apply
    return (*stagings[turn.root].sequence.stages, _WHOLE)[turn.apply]
