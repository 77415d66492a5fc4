"""What the plan does to a resource. We claim a change only on evidence."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, TypeAlias

from tfk8s_doctor.config.state import Recorded
from tfk8s_doctor.kube.providers import schemas as provider_schemas
from tfk8s_doctor.lang.values import NULL, Null, Opaque, Unknown, Value, ValuePath, gaps
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.plan.differences import differences, is_empty
from tfk8s_doctor.plan.instance import Arguments, Instance, step_into
from tfk8s_doctor.plan.lifecycle import ignored_paths, with_ignored
from tfk8s_doctor.plan.resource_types import TRIGGERS, ResourceType
from tfk8s_doctor.plan.triggers import is_triggered

Action: TypeAlias = Literal[
    "no-op", "import", "create", "update", "replace", "maybe-replace", "delete", "forget"
]
_SAVED_ACTIONS: dict[tuple[str, ...], Action] = {
    ("no-op",): "no-op",
    ("delete",): "no-op",  # of a teardown, since it is still declared
    ("create",): "create",
    ("update",): "update",
}


@fast_dataclass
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
    world, address = resource.plan.world, resource.address
    if world.has_applied(address):
        return Change(_after_apply(resource), resource.argument, resource.argument)
    foreseen = _foreseen(resource, resource_type, recorded)
    if world.saved is None or address in world.adopted or address in world.replaced:
        return foreseen
    if (saved := world.saved.changes.get(address)) is None:  # it failed, or had -target
        return foreseen if world.saved.failed else Change("no-op", foreseen.before, foreseen.after)
    action = "import" if saved.imports else _SAVED_ACTIONS.get(saved.actions, "replace")
    paths = foreseen.paths if action != "no-op" else ()
    return Change(action, foreseen.before, foreseen.after, paths, saved.replace_paths)


def _foreseen(resource: Instance, resource_type: ResourceType, recorded: Recorded | None) -> Change:
    plan, written = resource.plan, resource.argument
    if recorded is None:
        if resource.address in plan.world.adopted or plan.imports.may_import(resource.address):
            return Change("import", after=written)
        # The keys of a stand-in are not known, so any recorded instance may be the one.
        may_exist = resource.conditions and resource.node in plan.prior.nodes
        return Change("no-op" if may_exist else "create", after=written)
    before = recorded_arguments(recorded)
    after = _ignoring(written, before, ignored_paths(resource.block))
    paths = tuple(_changed_paths(resource, resource_type, recorded, after))
    paths += tuple(resource_type.hidden_changes(resource, before, after))
    verdicts = {path: resource_type.replaces(path, before, after) for path in paths}
    forcing = tuple(path for path in paths if verdicts[path])
    triggered = is_triggered(resource)
    if forcing or triggered or recorded.tainted or resource.address in plan.world.replaced:
        # The new object is made from the block as it is written.
        return Change("replace", before, written, paths, forcing)
    if not paths:
        return Change("no-op", before, after)
    action: Action = "maybe-replace" if None in (triggered, *verdicts.values()) else "update"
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
    from_files = resource.plan.world.previous is not None
    unwritten: Iterable[str] = chain(TRIGGERS, provider_schemas.names(resource.type))
    earlier = resource.plan.world.previous and getattr(recorded, "instance", None)
    if earlier and earlier.block is resource.block:  # so no argument has been taken out
        unwritten = ()
    for name in dict.fromkeys([*resource.argument_names, *unwritten]):
        # No state holds a write-only argument, so it never makes a change.
        if (old := recorded.attribute(name)) is None or name.endswith("_wo"):
            continue
        if (new := after(name)) is old:
            continue
        facts = provider_schemas.attribute(resource.type, name)
        if not isinstance(new, Null):
            if isinstance(old, Null) and facts and facts.default is not None:
                old = facts.default
            is_own_map = facts and facts.when_unset == "null" and facts.type.kind == "map"
            whole = bool(is_own_map) or name in resource_type.verbatim_arguments
            if not (is_own_map and is_empty(new) and is_empty(old)):
                yield from differences(new, old, (name,), exact=exact, whole=whole)
        elif not is_empty(old) and (name in TRIGGERS or _is_reset(old, facts, from_files)):
            yield (name,)


def _is_reset(old: Value, facts: provider_schemas.AttributeFacts | None, from_files: bool) -> bool:
    """Whether an argument that is no longer written loses its value."""
    if facts is None or isinstance(old, Opaque):
        return False
    if facts.default is None:
        return facts.when_unset == "null"
    # A state also holds what the server has added, and the defaults of older providers.
    telling = from_files or (facts.forces_replacement and not facts.block)
    return bool(telling) and old != facts.default


def _is_certain(resource: Instance, paths: tuple[ValuePath, ...]) -> bool:
    plain = provider_schemas.knows(resource.type)
    return resource.plan.world.previous is not None or any(
        (plain and name != "spec")
        or name in ("tags", "labels")
        or (resource.type, name) == ("aws_eks_cluster", "version")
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
