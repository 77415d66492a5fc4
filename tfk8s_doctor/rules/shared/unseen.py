"""The checks that were skipped, since a value or a block's instances cannot be seen."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.updates import unseen_updates
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, PriorObject
from tfk8s_doctor.kube.views.cluster import ServedKind
from tfk8s_doctor.lang.values import Map, Opaque, Origin, Value, gaps, origins_of
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.expansion import Condition
from tfk8s_doctor.plan.plan import Plan


def because(*values: Value) -> str:
    origins = origins_of(gaps(*values))
    return f": {origins[0].subject} {origins[0].reason}" if origins else ""


def skipped_for(inventory: Inventory, obj: KubeObject) -> Unchecked | None:
    """Why some check that applies to an object could not be made."""
    if reason := _comparison(inventory, obj) or _contents(obj):
        return Unchecked(str(obj.address), reason)
    status = inventory.kinds.status(obj)
    if status is None or not status.custom:
        return None
    if unread := inventory.kinds.sources.gaps if status.guesses or not status.schema else ():
        reason = f"the settings may name the CRD of {obj.gvk}, and {unread[0]}"
        was_asked = inventory.plan.world.fetched_charts is not None
        return Unchecked(str(obj.address), reason, unanswered=was_asked, lacks_schema=True)
    is_vouched_for = isinstance(status.answer, ServedKind)  # by the settings
    if not (status.schema or status.coming_schema or is_vouched_for):
        reason = (
            f"its fields were not checked against the schema of {obj.gvk}; name its CRD in the"
            " setting `schemas`, or use --live"
        )
        return Unchecked(str(obj.address), reason, lacks_schema=True)
    return None


def checked_in_part(inventory: Inventory, obj: KubeObject) -> Unchecked | None:
    schema = inventory.kinds.schema_at_apply(obj)
    if schema and schema.lacks_rules:
        reason = f"the shipped schema of {obj.gvk} lacks the CEL rules of its CRD"
        return Unchecked(str(obj.address), reason, partial=True)
    return None


def _comparison(inventory: Inventory, obj: KubeObject) -> str | None:
    """With what was applied."""
    resource, plan = obj.resource, inventory.plan
    if resource.node not in plan.prior.nodes:
        return _may_be_old(inventory, obj)
    if resource.conditions:
        earlier = plan.world.previous and plan.world.previous.counterpart(resource)
        if not earlier or _values(earlier.conditions) != _values(resource.conditions):
            return f"we cannot tell which of its instances go, as {resource.conditions[0]}"
    if part := unseen_updates(inventory).get(obj.address):
        return f"we cannot tell whether {part}, which is immutable, changes"
    if obj.before is None:
        return None
    for now, then in (
        (obj.config.name, obj.before.name),
        (obj.config.namespace, obj.before.namespace),
    ):
        if (isinstance(now, Opaque) or isinstance(then, Opaque)) and now != then:
            return f"we cannot tell whether it is renamed{because(now, then)}"
    return None


def _may_be_old(inventory: Inventory, obj: KubeObject) -> str | None:
    """A new block's object, while one of its kind goes."""
    names = (obj.config.name, obj.config.namespace)
    if not any(isinstance(name, Opaque) for name in names) or inventory.at_other_addresses(obj):
        return None
    if old := next((o for o in _going(inventory) if o.config.gvk == obj.gvk), None):
        return f"we cannot tell whether it is what {old.address} destroys{because(*names)}"
    return None


def _going(inventory: Inventory) -> Iterator[PriorObject]:
    priors = inventory.prior_objects if inventory.plan.removals else ()
    return (old for old in priors if old.is_deleted is not False)


def _values(conditions: tuple[Condition, ...]) -> list[Value]:
    return [condition.value for condition in conditions]


def _contents(obj: KubeObject) -> str | None:
    body = obj.config.body
    if isinstance(body, Opaque):
        return f"not all of its fields can be seen{because(body)}"
    for name, value in body.entries.items() if isinstance(body, Map) else ():
        if isinstance(value, Opaque) and value.type.kind not in ("string", "number", "bool"):
            return f"its {name} cannot be seen{because(value)}"
    return None


def switched_off(inventory: Inventory) -> Iterator[Unchecked]:
    """The blocks that have no instances only because a variable was left at its default."""
    plan, root = inventory.plan, inventory.plan.root
    empty = [item for item in inventory.repeated if not item.expansion.slots]
    defaulted = {
        name: Opaque(name, (Origin("variable", f"var.{name}", "is left at its default"),))
        for name, block in root.tree.module.variables.items()
        if name not in root.inputs and "default" in block.body.attributes
    }
    if not (empty and defaulted and root.is_root):
        return
    undecided = Plan(
        replace(root, inputs={**root.inputs, **defaulted}),
        plan.world,
        plan.resource_type,
        plan.graph,
    )
    causes = {value.origins[0] for value in defaulted.values()}
    done = {obj.resource.node for obj in inventory.declared}
    done |= {item.address.node for item in inventory.repeated if item.expansion.slots}
    for scope, address, _, _ in empty:
        if address.node in done:
            continue
        done.add(address.node)
        expansions = (
            one.expansion(address.steps[-1].name) for one in undecided.scopes_of(scope.node)
        )
        values = [one.value for one in expansions if one.slots and one.value is not None]
        if names := [origin.subject for origin in origins_of(gaps(*values)) if origin in causes]:
            yield Unchecked(address.node, f"the default of {listed(names, 2)} switches it off")
