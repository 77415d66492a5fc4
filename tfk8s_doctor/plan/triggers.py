"""Whether `replace_triggered_by` fires."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.hcl.syntax import Expression, GetAttr, Index
from tfk8s_doctor.lang.values import Number, Opaque, String, gaps
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.lifecycle import listed_in_lifecycle


def is_triggered(resource: Instance) -> bool | None:
    """None where a trigger changes, but perhaps not in the attribute that is named."""
    verdicts = {_fires(other, attribute) for other, attribute in _triggers(resource)}
    return True if True in verdicts else None if None in verdicts else False


def has_unseen_trigger(resource: Instance) -> bool:
    """Whether a trigger holds a value that we lack, and so may change for all we can tell."""
    arguments = (o.argument(name) for o, _ in _triggers(resource) for name in o.argument_names)
    return any(isinstance(gap, Opaque) for gap in gaps(*arguments))


def _triggers(resource: Instance) -> Iterator[tuple[Instance, str | None]]:
    plan, scope = resource.plan, resource.scope
    for item in listed_in_lifecycle(resource.block, "replace_triggered_by"):
        steps = _steps(item)[1:]  # after the type and the name
        key = None
        if steps and isinstance(index := steps[0], Index):
            key, steps = scope.evaluate(index.key, resource.bindings), steps[1:]
        wanted = key.text if isinstance(key, String) else getattr(key, "number", None)
        attribute = steps[0].name if steps and isinstance(steps[0], GetAttr) else None
        for name in plan.graph.referred_to(scope.node, item):
            for other in plan.instances_of(name, near=scope):
                if not isinstance(key, (String, Number)) or other.address.key == wanted:
                    yield other, attribute


def _steps(node: Expression) -> list[GetAttr | Index]:
    return [*_steps(node.target), node] if isinstance(node, (GetAttr, Index)) else []


def _fires(other: Instance, attribute: str | None) -> bool | None:
    change = getattr(other, "change", None)  # a data source has none
    if change is None or change.action not in ("replace", "update", "maybe-replace"):
        return False
    changed = {path[0] for path in change.paths}
    if attribute is None or attribute in changed:
        return True
    if attribute == "id":
        return None if change.action == "maybe-replace" else change.action == "replace"
    if (other.type, attribute) == ("terraform_data", "output"):
        return True
    return False if attribute in other.argument_names else None
