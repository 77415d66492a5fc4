"""What the findings about a teardown have in common."""

from tfk8s_doctor.analysis.teardown import Hazard
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules.shared.block_edits import siblings_of


def too_early(rule: str, inventory: Inventory, hazard: Hazard, what: str, harm: str) -> Finding:
    """`what` completes "<needed>, which ...", and `harm` is a sentence."""
    obj, needed = hazard.obj, hazard.needed
    waiter, awaited, _ = siblings_of(obj.resource.node, needed.node)
    when, why = "may be", "Nothing orders the two."
    advice, replacement = f"Add this to {waiter}, and apply it:", f"depends_on = [{awaited}]"
    related = [Label(needed.block.header, what)]
    if hazard.is_forced:
        when, why = "is", f"It depends on {obj.address}, and a teardown runs backwards."
        advice, replacement = "Turn the dependency round, and apply that.", ""
        _, _, edge = next(inventory.plan.graph.path(needed.node, obj.resource.node))
        related += [Label(edge.span, "makes it go first")] if edge.span else []
    elif waiter == awaited:
        advice = f"One block's instances cannot be ordered: give {needed.address} its own."
        replacement = ""
    return Finding(
        rule=rule,
        severity="warning",
        phase="apply",
        address=obj.address,
        message=(
            f"{sentence(obj.title)} {when} destroyed after {needed.address}, which {what}."
            f" {why} {harm}"
        ),
        primary=Label(obj.resource.block.header, "has to go first"),
        related=tuple(related),
        advice=advice,
        replacement=replacement or None,
        must_precede=needed.target,
        cause=f"{needed.node} {waiter} {hazard.is_forced}",
    )
