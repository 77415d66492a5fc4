"""Checks an edit that changes instance keys against the state."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.edits import Edit
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.plan import Plan


def shows_what_is_applied(plan: Plan) -> bool:
    """Whether its state is the real one, or is taken from a base revision."""
    world, root = plan.world, plan.root
    if world.state_unseen or world.all_applied or world.applied:
        return False
    if root.may_be_library and not world.state:  # its callers hold it
        return False
    reader, folder = root.reader, root.directory / "terraform.tfstate.d"
    places = [("default", root.directory), *((n, folder / n) for n in reader.listing(folder))]
    states = {name for name, place in places if reader.exists(place / "terraform.tfstate", True)}
    return states <= {root.workspace or "default"}


def held_by(plan: Plan, nodes: set[str]) -> Iterator[Address]:
    """What the state holds of these resources or module calls."""
    starts = tuple(f"{node}." for node in nodes)
    return (address for address in plan.prior.entries if f"{address.node}.".startswith(starts))


def moved_blocks(edited: Inventory, nodes: set[str], block: Span) -> set[Edit] | None:
    """For a block that has just been given other keys. None if an instance would be lost."""
    heirs = {
        old.address: obj.address
        for obj in edited.declared
        if obj.resource.node in nodes
        for old in edited.at_other_addresses(obj)
        if old.address == obj.address.with_key(None)
    }
    lost = [address for address in held_by(edited.plan, nodes) if address in edited.plan.removals]
    if not heirs.keys() >= set(lost):
        return None
    below = block._replace(line=block.end_line, column=block.end_column)
    return {
        Edit(below, (f"\n\nmoved {{\n  from = {new.with_key(None)}\n  to   = {new}\n}}",))
        for new in (Address(heirs[old].steps[-1:]) for old in lost)
    }
