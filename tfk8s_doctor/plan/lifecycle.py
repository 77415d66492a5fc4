"""The arguments of a resource's `lifecycle` block that list things."""

from __future__ import annotations

from dataclasses import replace

from tfk8s_doctor.config.module import is_literally
from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.syntax import Block, Expression, TupleOf
from tfk8s_doctor.hcl.walk import as_traversal
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Map, Null, Seq, Value, ValuePath
from tfk8s_doctor.model.span import Span


def listed_in_lifecycle(block: Block, name: str) -> tuple[Expression, ...]:
    for lifecycle in block.body.blocks_of("lifecycle"):
        if (listed := lifecycle.body.expression(name)) is not None:
            return listed.items if isinstance(listed, TupleOf) else (listed,)
    return ()


def skips_destroy(block: Block) -> bool:
    """With `destroy = false`, an instance that goes or is replaced is only forgotten."""
    return any(is_literally(setting, False) for setting in listed_in_lifecycle(block, "destroy"))


def switched_on(block: Block, name: str) -> Span | None:
    """Where the block sets `prevent_destroy` or `create_before_destroy`, if it does."""
    settings = listed_in_lifecycle(block, name)
    return next((setting.span for setting in settings if is_literally(setting, True)), None)


def ignored_paths(block: Block) -> list[ValuePath]:
    """The empty path stands for `all`."""
    paths: list[ValuePath] = []
    for item in listed_in_lifecycle(block, "ignore_changes"):
        if isinstance(item, syntax.Literal) and isinstance(item.value, str):  # before 0.12
            steps = [int(step) if step.isdecimal() else step for step in item.value.split(".")]
        else:
            steps = list(as_traversal(item) or ())
        if steps:
            paths.append(() if steps in (["all"], ["*"]) else tuple(steps))
    return paths


def with_ignored(new: Value, old: Value, path: ValuePath) -> Value:
    """`new`, with what `old` has at the path."""
    if not path:
        return old
    step, rest = path[0], path[1:]
    if isinstance(new, Map) and step == 0:  # a nested block, written as an object in JSON
        return with_ignored(new, dig(old, 0) if isinstance(old, Seq) else old, rest)
    if isinstance(new, Seq) and isinstance(step, int) and step < len(new.items):
        inner = with_ignored(new.items[step], dig(old, step), rest)
        return replace(new, items=(*new.items[:step], inner, *new.items[step + 1 :]))
    if isinstance(new, Map) and isinstance(step, str):
        inner = with_ignored(new.entries.get(step, NULL), dig(old, step), rest)
        entries = {**new.entries, step: inner}
        if isinstance(inner, Null) and not rest:
            del entries[step]
        return replace(new, entries=entries)
    return new
