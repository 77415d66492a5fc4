"""The plan destroys an object that has `prevent_destroy`."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.teardown import teardown_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.lifecycle import switched_on
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.losses import where_it_was
from tfk8s_doctor.rules.shared.spans import changed_span
from tfk8s_doctor.rules.symptom import Symptom

ID = "destroy-prevented"


def check(inventory: Inventory) -> Iterator[Finding]:
    plan = inventory.plan
    for obj in inventory.declared:
        if not (guard := switched_on(obj.resource.block, "prevent_destroy")):
            continue
        if plan.world.destroying:
            if teardown_of(inventory).takes(obj.resource):
                finding = _finding(obj.address, "is part of the teardown", guard, guard)
                yield finding.doubted(*obj.resource.conditions)
        elif (replaced := inventory.is_replaced(obj)) is not False:
            finding = _finding(obj.address, "must be replaced", changed_span(obj), guard)
            doubts = [] if replaced else ["the provider may update it in place"]
            yield finding.doubted(*obj.resource.conditions, *doubts)
    # The guard goes with its block, and so holds only for an instance of one that stays.
    for old in inventory.prior_objects:
        is_deleted = old.removal and old.removal.action == "delete"
        node = plan.graph.nodes.get(old.address.node) if is_deleted else None
        if guard := node and switched_on(node.owner.module.resources[node.name], "prevent_destroy"):
            where = where_it_was(plan, old.address, "destroys it").span
            yield _finding(old.address, "is no longer declared", where, guard)


def _finding(address: Address, why: str, where: Span, guard: Span) -> Finding:
    return Finding(
        rule=ID,
        severity="error",
        phase="plan",
        address=address,
        message=f"{address} {why}, but it has prevent_destroy.",
        primary=Label(where, "destroys it" if where != guard else "forbids it"),
        related=(Label(guard, "forbids that"),) if where != guard else (),
        terraform_says="Instance cannot be destroyed",
        advice="If it is meant to go, take prevent_destroy out. To keep it, use `state rm` first.",
        cause=address.node,
    )


RULE = Rule(
    id=ID,
    summary="The plan destroys an object that has prevent_destroy",
    check=check,
    needs="state",
    runs=("apply", "destroy"),
    symptoms=(
        Symptom(
            "plan",
            "a replacement meets `prevent_destroy`",
            "Instance cannot be destroyed",
            if_so="Take the change back, or take prevent_destroy out for one apply.",
            is_general=True,
        ),
    ),
)
