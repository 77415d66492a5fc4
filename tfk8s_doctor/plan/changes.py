"""What the plan does to a resource. We claim a change only on evidence."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypeAlias

from tfk8s_doctor.config.module import dotted_name
from tfk8s_doctor.config.state import Recorded
from tfk8s_doctor.hcl.syntax import Expression, TupleOf
from tfk8s_doctor.hcl.walk import as_traversal
from tfk8s_doctor.kube import provider_schemas
from tfk8s_doctor.lang.values import (
    NULL,
    Null,
    Unknown,
    gaps,
)
from tfk8s_doctor.plan.differences import differs, is_empty
from tfk8s_doctor.plan.instance import step_into

if TYPE_CHECKING:
    from tfk8s_doctor.plan.resources import ResourceInstance

Action: TypeAlias = Literal["none", "import", "create", "update", "replace", "maybe-replace"]

_TRIGGERS = ("triggers", "triggers_replace", "keepers")
# Arguments that providers change in place, whatever the resource.
_UPDATED_IN_PLACE = frozenset(
    "tags tags_all labels resource_labels annotations description display_name timeouts "
    "version kubernetes_version min_master_version deletion_protection policy assume_role_policy "
    "enabled_cluster_log_types".split()
)


def action_for(resource: ResourceInstance) -> Action:
    plan, recorded = resource.plan, resource.recorded
    if plan.world.has_applied(resource.address):
        return _after_apply(resource)
    if recorded is None:
        if resource.address in plan.world.adopted or plan.imports.may_import(resource.address):
            return "import"
        # The keys of a stand-in are not known, so any recorded instance may be the one.
        return "none" if resource.conditions and resource.node in plan.prior.nodes else "create"
    if recorded.tainted or _is_triggered(resource):
        return "replace"
    changed = _changed_arguments(resource, recorded)
    if not changed:
        return "none"
    verdicts = {_replaces(resource, recorded, name) for name in changed}
    return "replace" if True in verdicts else "maybe-replace" if None in verdicts else "update"


def change_is_certain(resource: ResourceInstance) -> bool:
    """False where the difference that we see may be only the provider's own spelling."""
    recorded = resource.recorded
    if resource.action in ("create", "replace") or resource.plan.world.previous or not recorded:
        return True
    plain = provider_schemas.knows(resource.type)
    return any(
        (plain and name != "spec")
        or name in ("tags", "labels")
        or any(isinstance(gap, Unknown) for gap in gaps(resource.argument(name)))
        for name in _changed_arguments(resource, recorded)
    )


def _after_apply(resource: ResourceInstance) -> Action:
    """An argument that is still unknown, such as `timestamp()`, makes a change in every plan."""
    if resource.type in ("terraform_data", "null_resource") or resource.type.startswith("random_"):
        ignored = _ignored(resource)
        for name in resource.argument_names:
            unknown = any(isinstance(gap, Unknown) for gap in gaps(resource.argument(name)))
            if unknown and not ignored & {name, "all"}:
                return "update" if name == "input" else "replace"
    return "none"


def _lifecycle(resource: ResourceInstance, name: str) -> tuple[Expression, ...]:
    for block in resource.block.body.blocks_of("lifecycle"):
        if (listed := block.body.expression(name)) is not None:
            if isinstance(listed, TupleOf):
                return listed.items
            return (listed,)
    return ()


def _ignored(resource: ResourceInstance) -> set[str]:
    items = _lifecycle(resource, "ignore_changes")
    return {(dotted_name(item) or "").partition(".")[0] for item in items}


def _is_triggered(resource: ResourceInstance) -> bool:
    graph = resource.plan.graph
    for item in _lifecycle(resource, "replace_triggered_by"):
        # A trigger on one attribute or instance fires only if that one changes.
        firing = (
            ("replace", "update", "maybe-replace") if len(as_traversal(item) or ()) == 2 else ()
        )
        for name in graph.referred_to(resource.scope.node, item):
            others = resource.plan.instances_of(name, near=resource.scope)
            if any(getattr(other, "action", None) in firing for other in others):
                return True
    return False


def _changed_arguments(resource: ResourceInstance, recorded: Recorded) -> list[str]:
    ignored = _ignored(resource)
    if "all" in ignored:
        return []
    exact = provider_schemas.knows(resource.type) or resource.plan.world.previous is not None
    changed = []
    for name in dict.fromkeys([*resource.argument_names, *_TRIGGERS]):
        old, new = recorded.attribute(name), resource.argument(name)
        if name in ignored or old is None:
            continue
        if isinstance(new, Null):
            has_changed = name in _TRIGGERS and not is_empty(old)
        else:
            whole = name in _TRIGGERS or name in ("input", "manifest")
            has_changed = differs(new, old, exact=exact, whole=whole)
        if has_changed:
            changed.append(name)
    return changed


def _replaces(resource: ResourceInstance, recorded: Recorded, name: str) -> bool | None:
    if name in _TRIGGERS or resource.type.startswith("random_"):
        return True
    if name == "manifest" or (name == "metadata" and resource.type.startswith("kubernetes_")):
        old, new = recorded.attribute(name) or NULL, resource.argument(name)
        inside = ("metadata",) if name == "manifest" else ()
        pairs = [[step_into(v, *inside, key) for v in (new, old)] for key in ("name", "namespace")]
        return any(differs(now, before, exact=True, whole=False) for now, before in pairs)
    if resource.type == "terraform_data":
        return False
    facts = provider_schemas.attribute(resource.type, name)
    if facts and facts.forces_replacement is not None:
        return facts.forces_replacement
    return False if name in _UPDATED_IN_PLACE else None
