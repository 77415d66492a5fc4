"""What the formats of `graph` have in common."""

from __future__ import annotations

from itertools import groupby

from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.remedy.diagram import Box, Diagram
from tfk8s_doctor.report.page import printable

LONGEST_LABEL = 160
BLOCKING = "#c62828"
FILLS = {
    "kubernetes": "#dbe9ff",
    "resource": "#ffffff",
    "data": "#eeeeee",
    "provider": "#fff3cd",
    "module": "#e3f4e1",
}


class Group(NamedTuple):
    title: str
    reasons: tuple[str, ...]  # each completes "so that ..."
    boxes: list[Box]


def groups_of(diagram: Diagram) -> list[Group]:
    stages = diagram.sequence.stages
    groups = []
    for at, boxes in groupby(diagram.boxes, lambda box: box.stage):
        reasons: tuple[str, ...] = ()
        if diagram.sequence.loops:
            title = "No order of applies exists"
        elif diagram.roots:
            title, reasons = (
                f"Apply {at + 1}, in {printable(diagram.roots[at])}",
                stages[at].reasons,
            )
        elif at < len(stages):
            title, reasons = f"Apply {at + 1}", stages[at].reasons
        else:
            title = f"Apply {at + 1}: all the rest" if stages else "One apply"
        groups.append(Group(title, reasons, list(boxes)))
    return groups


def label_of(box: Box) -> str:
    label = printable(box.label)
    return label if len(label) <= LONGEST_LABEL else label[:LONGEST_LABEL] + "..."


def identifiers(diagram: Diagram) -> dict[Box, str]:
    """Users' text goes into labels alone."""
    return {box: f"n{position}" for position, box in enumerate(diagram.boxes)}
