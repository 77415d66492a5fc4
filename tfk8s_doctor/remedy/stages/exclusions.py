"""A stage written with OpenTofu's `-exclude`: all but what has to wait."""

from __future__ import annotations

from collections.abc import Iterable

from tfk8s_doctor.model.address import Address, parse_address
from tfk8s_doctor.plan.graph import CALL, Graph
from tfk8s_doctor.plan.targeting import Targeting
from tfk8s_doctor.remedy.stages.blockers import gate_of


def exclusions(graph: Graph, stage: Targeting, waiting: Iterable[Address]) -> tuple[str, ...]:
    """Empty unless whole blocks can be left out, and fewer of them than the stage has targets."""
    named = {f"{target.node}." for target in stage.targets}
    chosen: set[str] = set()
    for node in {address.node for address in waiting}:
        for prefix in _prefixes(parse_address(node)):
            holds_target = any(name.startswith(f"{prefix}.") for name in named)
            if gate_of(prefix) not in stage.nodes and not holds_target:
                chosen.add(prefix.node)
                break
            if not prefix.is_module or _is_repeated(graph, prefix.node):
                return ()
    # What depends on an excluded resource is left out with it.
    gates = {gate_of(parse_address(name)): name for name in chosen}
    needed = [name for gate, name in gates.items() if not graph.upstream(gate) & chosen]
    return tuple(sorted(needed)) if len(needed) < len(stage.targets) else ()


def _prefixes(address: Address) -> list[Address]:
    return [Address(address.steps[:length]) for length in range(1, len(address.steps) + 1)]


def _is_repeated(graph: Graph, module: str) -> bool:
    call = graph.nodes[f"{module}.{CALL}"].owner.call
    return bool(call and call.body.attributes.keys() & {"count", "for_each"})
