"""The value of an argument or a nested block, `dynamic` ones included."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from tfk8s_doctor.config.module import dotted_name, nested_type
from tfk8s_doctor.hcl.syntax import Block, Body, Expression
from tfk8s_doctor.lang.budget import Budget
from tfk8s_doctor.lang.choices import candidates_of, some_of
from tfk8s_doctor.lang.convert import elements
from tfk8s_doctor.lang.loops import Bindings
from tfk8s_doctor.lang.values import (
    NULL,
    Map,
    Opaque,
    Seq,
    Unknown,
    Value,
    marked,
    opaque_from,
    unknown_from,
)

Evaluate: TypeAlias = Callable[[Expression, Bindings], Value]

META_ARGUMENTS = frozenset(
    {"count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection"}
)


def names_in(body: Body) -> list[str]:
    return list(dict.fromkeys([*body.attributes, *map(nested_type, body.blocks)]))


def body_value(body: Body, bindings: Bindings, evaluate: Evaluate, budget: Budget) -> Map:
    return Map({name: setting(body, name, bindings, evaluate, budget) for name in names_in(body)})


def setting(body: Body, name: str, bindings: Bindings, evaluate: Evaluate, budget: Budget) -> Value:
    """Nested blocks give a list of objects, and what is not set gives null."""
    if name in body.attributes:
        return evaluate(body.attributes[name].expression, bindings)
    blocks = [block for block in body.blocks if nested_type(block) == name]
    if not blocks:
        return NULL
    items: list[Value] = []
    doubts: list[Value] = []
    for block in blocks:
        if block.type != "dynamic":
            content = body_value(block.body, bindings, evaluate, budget)
            items.append(Map(content.entries, span=block.header))
        elif (expression := block.body.expression("for_each")) is not None:
            collection: Value | None = evaluate(expression, bindings)
            if isinstance(collection, Unknown):
                return unknown_from(collection)
            if isinstance(collection, Opaque):
                doubts.append(collection)
                collection = candidates_of(collection)
            items += _generated(block, collection, doubts, bindings, evaluate, budget)
    header = blocks[0].header
    listed = budget.made(Seq(tuple(items), kind_certain=False, span=header), header)
    return some_of(listed, doubts) if doubts else listed


def _generated(
    block: Block,
    collection: Value | None,
    doubts: list[Value],
    bindings: Bindings,
    evaluate: Evaluate,
    budget: Budget,
) -> list[Value]:
    iterator = dotted_name(block.body.expression("iterator")) or block.labels[0]
    rows: list[tuple[Value, Value]] = []
    if isinstance(collection, (Seq, Map)):
        rows = [(key, marked(item, collection.sensitive)) for key, item in elements(collection)]
    elif collection is None:
        rows = [(opaque_from("key", doubts[-1]), opaque_from("value", doubts[-1]))]
    turns = ({**bindings, iterator: Map({"key": key, "value": item})} for key, item in rows)
    contents = block.body.blocks_of("content")
    budget.enter_loop(len(rows), block.header)
    try:
        return [body_value(c.body, turn, evaluate, budget) for turn in turns for c in contents]
    finally:
        budget.leave_loop()
