"""The order in which roots are applied."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def in_order(needs: Mapping[T, Collection[T]]) -> list[T]:
    """Each after all that it needs, and otherwise as given. Those on a loop stay together."""
    return [root for group in groups_in_order(needs) for root in group]


def groups_in_order(needs: Mapping[T, Collection[T]]) -> list[list[T]]:
    """A group of several holds roots that need each other."""
    position = {root: at for at, root in enumerate(needs)}
    edges = {position[r]: {position[n] for n in own if n in position} for r, own in needs.items()}
    leader = _leaders(edges)
    groups: dict[int, list[T]] = {}
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for root, at in position.items():
        groups.setdefault(leader[at], []).append(root)
        sorter.add(leader[at], *{leader[other] for other in edges[at]} - {leader[at]})
    sorter.prepare()
    order: list[list[T]] = []
    ready: list[int] = []
    while ready := sorted([*ready, *sorter.get_ready()], reverse=True):
        order.append(groups[ready[-1]])
        sorter.done(ready.pop())
    return order


def _leaders(edges: Mapping[int, set[int]]) -> dict[int, int]:
    """For each, the first of those that are on a loop with it."""
    leader = {at: at for at in edges}
    while True:
        between: dict[int, set[int]] = {}
        for at, others in edges.items():
            between.setdefault(leader[at], set()).update({leader[o] for o in others} - {leader[at]})
        try:
            TopologicalSorter(between).prepare()
        except CycleError as error:
            loop = set(error.args[1])
            leader = {at: min(loop) if one in loop else one for at, one in leader.items()}
        else:
            return leader
