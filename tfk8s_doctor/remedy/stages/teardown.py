"""The destroys with `-target` that take each object away while what it needs is still there."""

from __future__ import annotations

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.remedy.stages.loops import Loop
from tfk8s_doctor.remedy.stages.planner import Sequence, Stage, Staging


def plan_teardown(inventory: Inventory, findings: list[Finding]) -> Staging:
    """`destroy -target` also takes all that depends on its target."""
    graph = inventory.plan.graph
    waiting = [(f, f.must_precede.node) for f in findings if f.must_precede]
    stages: list[Stage] = []
    loops: list[Loop] = []
    while waiting and not loops:
        needed = {node for _, node in waiting}
        too_early = needed.union(*map(graph.upstream, needed))
        ready = [(f, node) for f, node in waiting if f.address.node not in too_early]
        waiting = [(f, node) for f, node in waiting if f.address.node in too_early]
        if ready:
            targets = tuple(sorted({str(f.address.with_key(None)) for f, _ in ready}))
            reason = f"these go before {listed(sorted({node for _, node in ready}))}"
            stages.append(Stage(targets, (reason,)))
        else:
            first, node = max(waiting, key=lambda pair: graph.needs(pair[1], pair[0].address.node))
            message = f"No -target destroys {first.address} and leaves {node}."
            loops.append(Loop(message, first.advice))
    left = tuple(f for f in findings if f.severity == "error" and not f.must_precede)
    sequence = Sequence(tuple(stages), tuple(loops), verb="destroy")
    return Staging(sequence, left, [inventory], [findings])
