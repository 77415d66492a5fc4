"""What the plan does to a resource. We claim a change only on evidence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from tfk8s_doctor.config.state import Recorded
from tfk8s_doctor.hcl.walk import as_traversal
from tfk8s_doctor.kube import provider_schemas
from tfk8s_doctor.lang.values import NULL, Null, Unknown, Value, ValuePath, gaps
from tfk8s_doctor.plan.differences import differences, is_empty
from tfk8s_doctor.plan.instance import Arguments, Instance, step_into
from tfk8s_doctor.plan.lifecycle import ignored_paths, listed_in_lifecycle, with_ignored
from tfk8s_doctor.plan.resource_types import TRIGGERS, ResourceType

Action: TypeAlias = Literal[
    "no-op", "import", "create", "update", "replace", "maybe-replace", "delete", "forget"
]


@dataclass(frozen=True)
class Change:
    action: Action
    before: Arguments | None = None  # None for what is not in the state
    after: Arguments | None = None  # with `ignore_changes` honoured; None for what goes
    paths: tuple[ValuePath, ...] = ()  # where the two differ, each from an argument's name
    replace_paths: tuple[ValuePath, ...] = ()  # those of them that force a replacement
    certain: bool = True  # False where the difference may be only the provider's own spelling


def recorded_arguments(entry: Recorded) -> Arguments:
    return lambda name, *path: step_into(entry.attribute(name) or NULL, *path)


def change_of(resource: Instance, resource_type: ResourceType, recorded: Recorded | None) -> Change:
    plan, written = resource.plan, resource.argument
    if plan.world.has_applied(resource.address):
        return Change(_after_apply(resource), written, written)
    if recorded is None:
        if resource.address in plan.world.adopted or plan.imports.may_import(resource.address):
            return Change("import", after=written)
        # The keys of a stand-in are not known, so any recorded instance may be the one.
        may_exist = resource.conditions and resource.node in plan.prior.nodes
        return Change("no-op" if may_exist else "create", after=written)
    before = recorded_arguments(recorded)
    after = _ignoring(written, before, ignored_paths(resource.block))
    paths = tuple(_changed_paths(resource, resource_type, recorded, after))
    verdicts = {path: resource_type.replaces(path, before, after) for path in paths}
    forcing = tuple(path for path in paths if verdicts[path])
    if (
        forcing
        or recorded.tainted
        or resource.address in plan.world.replaced
        or _is_triggered(resource)
    ):
        # The new object is made from the block as it is written.
        return Change("replace", before, written, paths, forcing)
    if not paths:
        return Change("no-op", before, after)
    action: Action = "maybe-replace" if None in verdicts.values() else "update"
    return Change(action, before, after, paths, certain=_is_certain(resource, paths))


def _ignoring(written: Arguments, before: Arguments, ignored: list[ValuePath]) -> Arguments:
    def after(name: str, /, *steps: str) -> Value:
        value = written(name)
        for path in ignored:
            if path[:1] in ((), (name,)):
                value = with_ignored(value, before(name), path[1:])
        return step_into(value, *steps)

    return after if ignored else written


def _changed_paths(
    resource: Instance, resource_type: ResourceType, recorded: Recorded, after: Arguments
) -> Iterator[ValuePath]:
    exact = provider_schemas.knows(resource.type) or resource.plan.world.previous is not None
    for name in dict.fromkeys([*resource.argument_names, *TRIGGERS]):
        if (old := recorded.attribute(name)) is None:
            continue
        if not isinstance(new := after(name), Null):
            whole = name in resource_type.verbatim_arguments
            yield from differences(new, old, (name,), exact=exact, whole=whole)
        elif name in TRIGGERS and not is_empty(old):
            yield (name,)


def _is_certain(resource: Instance, paths: tuple[ValuePath, ...]) -> bool:
    plain = provider_schemas.knows(resource.type)
    return resource.plan.world.previous is not None or any(
        (plain and name != "spec")
        or name in ("tags", "labels")
        or any(isinstance(gap, Unknown) for gap in gaps(resource.argument(name)))
        for name in {str(path[0]) for path in paths}
    )


def _after_apply(resource: Instance) -> Action:
    """An argument that is still unknown, such as `timestamp()`, makes a change in every plan."""
    if resource.type in ("terraform_data", "null_resource") or resource.type.startswith("random_"):
        after = _ignoring(resource.argument, lambda *_: NULL, ignored_paths(resource.block))
        for name in resource.argument_names:
            if any(isinstance(gap, Unknown) for gap in gaps(after(name))):
                return "update" if name == "input" else "replace"
    return "no-op"


def _is_triggered(resource: Instance) -> bool:
    graph = resource.plan.graph
    for item in listed_in_lifecycle(resource.block, "replace_triggered_by"):
        # A trigger on one attribute or instance fires only if that one changes.
        firing = (
            ("replace", "update", "maybe-replace") if len(as_traversal(item) or ()) == 2 else ()
        )
        for name in graph.referred_to(resource.scope.node, item):
            others = resource.plan.instances_of(name, near=resource.scope)
            if any(getattr(other, "action", None) in firing for other in others):
                return True
    return False
