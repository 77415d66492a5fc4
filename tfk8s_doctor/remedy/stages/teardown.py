"""The destroys with `-target` that take each object away while what it needs is still there."""

from __future__ import annotations

from collections.abc import Mapping

from tfk8s_doctor.analysis.needs import needs_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.world import World
from tfk8s_doctor.remedy.root_order import groups_in_order
from tfk8s_doctor.remedy.stages.loops import Loop
from tfk8s_doctor.remedy.stages.planner import Sequence, Stage, Staging
from tfk8s_doctor.remedy.stages.turns import Turn

_PARTIAL = "The saved plan destroys only a part of the root: give the last command its -target too."


def plan_teardown(inventory: Inventory, findings: list[Finding]) -> Staging:
    """`destroy -target` also takes all that depends on its target."""
    graph = inventory.plan.graph
    waiting = [(f, f.must_precede) for f in findings if f.must_precede]
    stages: list[Stage] = []
    loops: list[Loop] = []
    while waiting and not loops:
        needed = {address for _, address in waiting}
        nodes = {address.node for address in needed}
        too_early = set[str]().union(*map(graph.upstream, nodes))
        # Where a block holds something that is needed, its other instances are named one by one.
        held = {f.address for f, _ in waiting if f.address.node in too_early or f.address in needed}
        ready = [(f.address, address) for f, address in waiting if f.address not in held]
        waiting = [(f, address) for f, address in waiting if f.address in held]
        if ready:
            targets = {str(a if a.node in nodes else a.with_key(None)) for a, _ in ready}
            reason = f"these go before {listed(sorted({address.node for _, address in ready}))}"
            stages.append(Stage(tuple(sorted(targets)), (reason,)))
        else:
            first, kept = max(
                waiting, key=lambda one: graph.needs(one[1].node, one[0].address.node)
            )
            message = f"No -target destroys {first.address} and leaves {kept}."
            loops.append(Loop(message, "Change what depends on what, and apply that first."))
    left = tuple(f for f in findings if f.severity == "error" and not f.must_precede)
    doubts = (_PARTIAL,) if stages and _is_partial(inventory.plan.world) else ()
    sequence = Sequence(tuple(stages), tuple(loops), doubts, verb="destroy")
    return Staging(sequence, left, [inventory], [findings])


def _is_partial(world: World) -> bool:
    saved = world.saved
    return bool(saved and not saved.failed and saved.state.keys() - saved.changes.keys())


def teardown_turns(stagings: Mapping[str, Staging]) -> tuple[list[Turn], list[Loop]]:
    """Each root goes before those that it needs."""
    needs = {name: needs_of(staging.inventories[0]) for name, staging in stagings.items()}
    lasting = {name: [n.root for n in own if n.kind != "handover"] for name, own in needs.items()}
    turns: list[Turn] = []
    for name, *others in reversed(groups_in_order(lasting)):
        if others:
            message = f"No root can go first: {listed([name, *others])} need each other."
            advice = "Destroy with -target what each needs of the others, and then the roots."
            return turns, [Loop(message, advice)]
        turns += (Turn(name, at) for at in range(len(stagings[name].sequence.stages) + 1))
    return turns, []
