"""What a stage must take in, or come after, so that the resources in it do not wait in vain."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.analysis.waits.deadlocks import awaited_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.targeting import Targeting
from tfk8s_doctor.remedy.stages.blockers import Blockers
from tfk8s_doctor.rules.wait_deadlock import ID


def awaited_beside(inventory: Inventory, targets: list[Address]) -> list[Address]:
    """What those wait for with no dependency on it, which `-target` would leave out."""
    added: list[Address] = []
    while True:
        targeting = Targeting(inventory.plan.graph, [*targets, *added])
        lacking = {
            one.makers[0].resource.target: None
            for one in awaited_of(inventory)
            if targeting.includes(one.obj.address)
            and not any(targeting.includes(maker.address) for maker in one.makers)
        }
        if not (new := [address for address in lacking if address not in added]):
            return added
        added += new


def held_back(inventory: Inventory, blockers: Blockers) -> Iterator[Finding]:
    """A resource cannot go before all that is in the way of what it waits for."""
    for one in awaited_of(inventory) if blockers.wanted else ():
        obstacles = [blockers.in_the_way_of(maker.resource.target) for maker in one.makers]
        if all(obstacles) and (obstacle := obstacles[0]):
            yield Finding(
                rule=ID,
                severity="warning",  # so that it gives way where it would rule out every order
                phase="apply",
                address=one.obj.address,
                message=f"{one.obj.address} waits for {one.chain[-1].title}.",
                primary=Label(one.obj.resource.block.header, "waits"),
                apply_first=obstacle.apply_first,
                prerequisite=obstacle.prerequisite,
            )
