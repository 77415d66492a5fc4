"""The `import`, `moved` and `removed` blocks for takeovers, or the commands in their place."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Literal

from tfk8s_doctor.model.address import Address, quote
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.versions import Version
from tfk8s_doctor.plan.moves import address_in, literal_key
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.remedy import abilities as since
from tfk8s_doctor.remedy.abilities import Abilities
from tfk8s_doctor.remedy.adoption.environments import IdTable, RootEnvironments
from tfk8s_doctor.remedy.adoption.takeovers import Takeover
from tfk8s_doctor.remedy.stages.planner import Staging

ONE_STATE = "no block would be right in every environment"


@fast_dataclass
class NewBlock:
    kind: Literal["import", "moved", "removed"]
    address: str  # where the object goes; for `removed`, what is forgotten
    text: str  # as `terraform fmt` would leave it
    needs: Version


@fast_dataclass
class StateCommand:
    verb: Literal["import", "state mv", "state rm"]
    operands: tuple[str, ...]
    reason: str  # why no block does it
    before: int = 0  # the position of the apply that it must precede


def steps_for(
    staging: Staging,
    abilities: Abilities,
    leaving: Collection[Address] = (),
    others: RootEnvironments | None = None,
) -> list[NewBlock | StateCommand]:
    """A command stands in for each block that would be wrong for one of `others`."""
    plan = staging.inventories[0].plan
    takeovers = sorted(staging.takeovers, key=lambda takeover: str(takeover.address))
    kept = {*leaving, *(takeover.old for takeover in takeovers)}
    destroyed = {address.node for address in plan.prior.entries if address not in kept}
    steps: list[NewBlock | StateCommand] = []
    imported: dict[str, list[Takeover]] = {}
    for takeover in takeovers:
        if takeover.old and takeover.is_move:
            steps.append(_move(staging, abilities, takeover.old, takeover.address, others))
        else:
            imported.setdefault(takeover.address.node, []).append(takeover)
    for group in imported.values():
        olds = [takeover.old for takeover in group if takeover.old]
        forgetting = [_forget(plan, abilities, old, old.node in destroyed) for old in olds]
        wanted = [one for one in group if not plan.imports.may_import(one.address)]
        ids: Mapping[Address, str | IdTable] | None
        ids = {one.address: one.import_id for one in wanted if one.import_id}
        if others and ids:
            is_shared = any(isinstance(step, NewBlock) for step in forgetting)
            ids = others.imports(wanted, forgets=is_shared or any(one.leaves for one in wanted))
        if reason := _against_blocks(plan, abilities, ids):
            steps += (_import_command(staging, one, reason) for one in wanted if one.import_id)
            # A block would make the other environments forget what nothing imports there.
            forgetting = [
                _state_rm(plan, old, reason) if wanted and isinstance(step, NewBlock) else step
                for old, step in zip(olds, forgetting, strict=True)
            ]
        elif ids:
            owners = {one.address: one.owner for one in wanted}
            steps += (importing(address, ids[address], owners.get(address)) for address in ids)
        steps += forgetting
    steps += (_forget(plan, abilities, old, old.node in destroyed) for old in leaving)
    return list(dict.fromkeys(steps))


def _too_old(kind: str, floor: Version) -> str:
    return f"{kind} blocks need version {floor[0]}.{floor[1]}"


def _against_blocks(
    plan: Plan, abilities: Abilities, ids: Mapping[Address, str | IdTable] | None
) -> str | None:
    if ids is None:
        return ONE_STATE
    if not abilities.may_have(since.IMPORT):
        return _too_old("import", since.IMPORT)
    has_table = any(isinstance(one, IdTable) for one in ids.values())
    if has_table and not abilities.may_have(since.IMPORT_FOR_EACH):
        return _too_old("one environment's import", since.IMPORT_FOR_EACH)
    if taken := next(filter(plan.imports.is_written_for, ids), None):
        return f"an import block for other environments names {taken} already"
    return None


def _import_command(staging: Staging, takeover: Takeover, reason: str) -> StateCommand:
    address = takeover.address
    # As early as it can be, so that a failure leaves no object out of the state.
    before = 0 if staging.blockers[0].allow(address) else staging.stage_of(address)
    return StateCommand("import", (str(address), takeover.import_id or ""), reason, before)


def importing(address: Address, identifier: str | IdTable, owner: str | None = None) -> NewBlock:
    owner = " ".join((owner or "").split())
    remark = f"# Take care: this object belongs to {owner}.\n" if owner else ""
    if isinstance(identifier, str):
        text = import_block(address, identifier)
        return NewBlock("import", str(address), remark + text, since.IMPORT)
    width = max(len(quote(key)) for key in identifier.ids)
    rows = "".join(f"    {quote(k):<{width}} = [{quote(v)}]\n" for k, v in identifier.ids.items())
    text = (
        f"import {{\n  for_each = lookup({{\n{rows}  }}, {identifier.selector}, [])\n\n"
        f"  to = {address}\n  id = each.value\n}}\n"
    )
    return NewBlock("import", str(address), remark + text, since.IMPORT_FOR_EACH)


def import_block(address: Address, identifier: str) -> str:
    return f"import {{\n  to = {address}\n  id = {quote(identifier)}\n}}\n"


def _move(
    staging: Staging,
    abilities: Abilities,
    old: Address,
    new: Address,
    others: RootEnvironments | None,
) -> NewBlock | StateCommand:
    plan = staging.inventories[0].plan
    is_remote = any(_in_remote_module(plan, end) for end in (old, new))
    floor = since.MOVED_IN_REMOTE_MODULE if is_remote else since.MOVED
    if not abilities.may_have(floor):
        reason = _too_old("such moved" if is_remote else "moved", floor)
    elif new in staging.moved_beforehand:
        reason = "-target must take in a moved block, and this one cannot be planned yet"
    elif old.key is None and new.key is None and _is_still_declared(plan, old):
        reason = f"a moved block cannot name {old}, which is still declared"
    elif others and not others.can_move(old, new):
        reason = ONE_STATE
    else:
        return NewBlock("moved", str(new), f"moved {{\n  from = {old}\n  to   = {new}\n}}\n", floor)
    return StateCommand("state mv", (_as_recorded(plan, old), str(new)), reason)


def _forget(
    plan: Plan, abilities: Abilities, old: Address, has_siblings: bool
) -> NewBlock | StateCommand:
    if not abilities.may_have(since.REMOVED):
        reason = _too_old("removed", since.REMOVED)
    elif has_siblings or old.node in plan.graph.nodes:
        reason = f"a removed block stands for every instance of {old.node}"
    elif _is_named_by_removed(plan, old):
        reason = "a removed block that is there already would destroy it"
    else:
        return removed_block(old.node, abilities)
    return _state_rm(plan, old, reason)


def removed_block(node: str, abilities: Abilities) -> NewBlock:
    if abilities.removed_takes_lifecycle:
        remark, lifecycle = "", "\n  lifecycle {\n    destroy = false\n  }\n"
    else:
        remark, lifecycle = "# OpenTofu keeps the object. Terraform would destroy it.\n", ""
    text = f"{remark}removed {{\n  from = {node}\n{lifecycle}}}\n"
    with_lifecycle = lifecycle and abilities.engine == "tofu"
    floor = since.TOFU_REMOVED_LIFECYCLE if with_lifecycle else since.REMOVED
    return NewBlock("removed", node, text, floor)


def _state_rm(plan: Plan, old: Address, reason: str) -> StateCommand:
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
