"""The `import`, `moved` and `removed` blocks for takeovers, or the commands in their place."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Literal

from tfk8s_doctor.model.address import Address, quote
from tfk8s_doctor.model.frozen import frozen
from tfk8s_doctor.model.versions import Version
from tfk8s_doctor.plan.moves import address_in, literal_key
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.remedy import abilities as since
from tfk8s_doctor.remedy.abilities import Abilities
from tfk8s_doctor.remedy.adoption.takeovers import Takeover
from tfk8s_doctor.remedy.stages.planner import Staging


@frozen
class Block:
    kind: Literal["import", "moved", "removed"]
    address: str  # where the object goes; for `removed`, what is forgotten
    text: str  # as `terraform fmt` would leave it
    needs: Version


@frozen
class StateCommand:
    verb: Literal["import", "state mv", "state rm"]
    operands: tuple[str, ...]
    reason: str  # why no block does it
    before: int = 0  # the position of the apply that it must precede


def steps_for(
    staging: Staging, abilities: Abilities, leaving: Collection[Address] = ()
) -> list[Block | StateCommand]:
    plan = staging.inventories[0].plan
    takeovers = sorted(staging.takeovers, key=lambda takeover: str(takeover.address))
    kept = {*leaving, *(takeover.old for takeover in takeovers)}
    destroyed = {address.node for address in plan.prior.entries if address not in kept}
    steps: list[Block | StateCommand] = []
    for takeover in takeovers:
        if takeover.old and takeover.is_move:
            steps.append(_move(staging, abilities, takeover.old, takeover.address))
            continue
        steps += _import(staging, abilities, takeover)
        if takeover.old:
            steps.append(_forget(plan, abilities, takeover.old, takeover.old.node in destroyed))
    steps += (_forget(plan, abilities, old, old.node in destroyed) for old in leaving)
    return list(dict.fromkeys(steps))


def _too_old(kind: str, floor: Version) -> str:
    return f"{kind} blocks need version {floor[0]}.{floor[1]}"


def _import(
    staging: Staging, abilities: Abilities, takeover: Takeover
) -> Iterator[Block | StateCommand]:
    address, identifier = takeover.address, takeover.import_id
    if identifier is None or staging.inventories[0].plan.imports.may_import(address):
        return
    if not abilities.may_have(since.IMPORT):
        reason = _too_old("import", since.IMPORT)
        # As early as it can be, so that a failure leaves no object out of the state.
        before = 0 if staging.blockers[0].allow(address) else staging.stage_of(address)
        yield StateCommand("import", (str(address), identifier), reason, before)
        return
    owner = " ".join((takeover.owner or "").split())
    remark = f"# Take care: this object belongs to {owner}.\n" if owner else ""
    yield Block("import", str(address), remark + import_block(address, identifier), since.IMPORT)


def import_block(address: Address, identifier: str) -> str:
    return f"import {{\n  to = {address}\n  id = {quote(identifier)}\n}}\n"


def _move(
    staging: Staging, abilities: Abilities, old: Address, new: Address
) -> Block | StateCommand:
    plan = staging.inventories[0].plan
    is_remote = any(_in_remote_module(plan, end) for end in (old, new))
    floor = since.MOVED_IN_REMOTE_MODULE if is_remote else since.MOVED
    if not abilities.may_have(floor):
        reason = _too_old("such moved" if is_remote else "moved", floor)
    elif new in staging.moved_beforehand:
        reason = "-target must take in a moved block, and this one cannot be planned yet"
    elif old.key is None and new.key is None and _is_still_declared(plan, old):
        reason = f"a moved block cannot name {old}, which is still declared"
    else:
        return Block("moved", str(new), f"moved {{\n  from = {old}\n  to   = {new}\n}}\n", floor)
    return StateCommand("state mv", (_as_recorded(plan, old), str(new)), reason)


def _forget(
    plan: Plan, abilities: Abilities, old: Address, has_siblings: bool
) -> Block | StateCommand:
    if not abilities.may_have(since.REMOVED):
        reason = _too_old("removed", since.REMOVED)
    elif has_siblings or old.node in plan.graph.nodes:
        reason = f"a removed block stands for every instance of {old.node}"
    elif _is_named_by_removed(plan, old):
        reason = "a removed block that is there already would destroy it"
    else:
        if abilities.removed_takes_lifecycle:
            remark, lifecycle = "", "\n  lifecycle {\n    destroy = false\n  }\n"
        else:
            remark, lifecycle = "# OpenTofu keeps the object. Terraform would destroy it.\n", ""
        text = f"{remark}removed {{\n  from = {old.node}\n{lifecycle}}}\n"
        with_lifecycle = lifecycle and abilities.engine == "tofu"
        floor = since.TOFU_REMOVED_LIFECYCLE if with_lifecycle else since.REMOVED
        return Block("removed", old.node, text, floor)
    return StateCommand("state rm", (_as_recorded(plan, old),), reason)


def _as_recorded(plan: Plan, old: Address) -> str:
    """A pending move has not reached the state yet."""
    return str(next((move.old for move in plan.prior.moves if move.new == old), old))


def _is_still_declared(plan: Plan, old: Address) -> bool:
    return old.node in plan.graph.nodes and plan.declares(old.parent) is not False


def _is_named_by_removed(plan: Plan, old: Address) -> bool:
    for module in plan.root.tree.walk():
        for block in module.module.removed:
            named = address_in(block.body.expression("from"), literal_key)
            if named and f"{old.node}.".startswith(f"{module.prefix}{named.node}."):
                return True
    return False


def _in_remote_module(plan: Plan, address: Address) -> bool:
    calls = (Address(address.steps[:length]).node for length in range(1, len(address.steps)))
    sources = (plan.graph.nodes[call].owner.source for call in calls if call in plan.graph.nodes)
    return any(not (source or "").startswith(".") for source in sources)
