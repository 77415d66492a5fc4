"""The blocks with which each state of a root hands a resource over to its new type."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.inventory.appliers import applier_of
from tfk8s_doctor.inventory.appliers.applier import Applier
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.changes import recorded_arguments
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.remedy import abilities as since
from tfk8s_doctor.remedy.abilities import Abilities
from tfk8s_doctor.remedy.adoption.blocks import NewBlock, importing, removed_block
from tfk8s_doctor.remedy.adoption.environments import Ids, RootEnvironments
from tfk8s_doctor.remedy.adoption.takeovers import Takeover, key_holds_secret
from tfk8s_doctor.remedy.migration.successors import CannotMigrateError, renamed

_HINT = "give the state with --state or --live, or the variable with --var"


class Deployment(NamedTuple):
    """A root in one environment."""

    name: str  # of the environment; empty if it has none
    inventory: Inventory
    is_seen: bool  # False where we lack its state, and take the files as applied


def retyped(address: Address) -> Address:
    return address.parent.child(renamed(address.steps[-1].name), address.key)


def blocks_for(
    node: str,
    deployments: Sequence[Deployment],
    abilities: Abilities,
    seen_from: Callable[[int], RootEnvironments],
) -> list[NewBlock]:
    """`seen_from` gives the environments from the point of view of one of the deployments."""
    if not abilities.may_have(since.REMOVED):
        raise CannotMigrateError("a removed block needs Terraform or OpenTofu 1.7 or later")
    rows = [(one.inventory, _to_import(one, node)) for one in deployments]
    # Also where we see no instance: a state that we do not know of must not lose its objects.
    removed = removed_block(node, abilities)
    at = next((at for at, (_, ids) in enumerate(rows) if ids), None)
    if at is None:
        return [removed]
    ids = seen_from(at).for_all([rows[at], *rows[:at], *rows[at + 1 :]])
    if ids is None and len(rows) > 1:
        raise CannotMigrateError("no plain variable tells apart the environments, whose IDs differ")
    ids = ids or rows[at][1]
    if any(map(rows[at][0].plan.imports.is_written_for, ids)):
        raise CannotMigrateError("an import block names it for some environments only")
    return [*(importing(retyped(one), ids[one]) for one in sorted(ids, key=str)), removed]


def _to_import(deployment: Deployment, node: str) -> Ids:
    plan = deployment.inventory.plan
    if node not in plan.graph.nodes:
        return {}
    found = plan.graph.nodes[node]
    block = found.owner.module.resources[found.name]
    applier = applier_of(block.labels[0])
    if applier is None:
        raise CannotMigrateError("we do not know how its type is imported")
    if found.owner.prefix + renamed(found.name) in plan.prior.nodes:
        raise CannotMigrateError(f"the state holds {renamed(found.name)} already")
    ids: Ids = {}
    held = _held(deployment, node, applier)
    if held and (obstacle := _obstacle(block, plan.instances_of(node), applier)):
        raise CannotMigrateError(obstacle)
    for address, config in held.items():
        ref = config.ref(applier.namespaced)
        if not (identifier := applier.import_id(ref) if ref else None):
            raise CannotMigrateError(f"its name or namespace is secret or not seen: {_HINT}")
        if key_holds_secret(deployment.inventory, Takeover(address, identifier)):
            raise CannotMigrateError("the key of an instance holds a secret")
        if not plan.imports.may_import(address):
            ids[address] = identifier
        elif not ((written := plan.imports.of(address)) and written.id == String(identifier)):
            raise CannotMigrateError("an import block for it may name another object")
    return ids


def _obstacle(block: Block, instances: list[Instance], applier: Applier) -> str | None:
    """What the provider's importers get wrong."""
    for instance in instances:
        if obstacle := applier.import_obstacle(instance, applier):
            return obstacle.problem[0].lower() + obstacle.problem[1:].rstrip(".")
    expires = any("ttl_seconds_after_finished" in one.body.attributes for one in block.body.blocks)
    return (
        "a Job with ttl_seconds_after_finished may be gone, and then cannot be imported"
        if expires
        else None
    )


def _held(deployment: Deployment, node: str, applier: Applier) -> dict[Address, ObjectConfig]:
    plan = deployment.inventory.plan
    if not deployment.is_seen:
        instances = _listed(plan.eventual.instances_of(node))
        return {one.address: applier.read(one.argument) for one in instances}
    if (previous := plan.world.previous) and node in previous.graph.nodes:
        _listed(previous.instances_of(node))
    held = {address: one for address, one in plan.prior.entries.items() if address.node == node}
    # A removed block would forget it, and the deletion would never happen.
    if any(one.tainted or address in plan.removals for address, one in held.items()):
        raise CannotMigrateError("an instance is tainted, or gone from the files: apply that first")
    return {address: applier.read(recorded_arguments(one)) for address, one in held.items()}


def _listed(instances: list[Instance]) -> list[Instance]:
    for one in instances:
        if one.conditions or not one.exact:
            cause = one.conditions[0] if one.conditions else "its keys are not seen"
            raise CannotMigrateError(f"{cause}: {_HINT}")
    return instances
