"""Questions about an expression that need no evaluation. None of them recurses."""

from __future__ import annotations

import typing
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.syntax import (
    Body,
    Expression,
    For,
    GetAttr,
    Index,
    Literal,
    Name,
    ObjectOf,
    TemplateFor,
)
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span


class Reference(NamedTuple):
    """A name with the attributes and literal keys that follow it, such as `a.b["c"][0]`."""

    steps: tuple[str | int, ...]
    span: Span


class ChainStep(NamedTuple):
    kind: typing.Literal["name", "key", "computed", "splat"]
    value: str | int | None
    span: Span | None  # of the reference up to here; None inside a splat


# What stands between a reference and a failure: try() or can(); a branch, a loop's body or a right
# operand, which may be skipped; or the condition or left operand that decides on that.
Guard: TypeAlias = typing.Literal["tried", "skippable", "deciding"]


class Chain(NamedTuple):
    """A reference with all of its steps, computed keys and splats too."""

    steps: tuple[ChainStep, ...]
    span: Span
    guards: frozenset[Guard]


def children(expression: Expression) -> Sequence[Expression]:
    """The expressions directly inside this one, in the order they are written."""
    return _CHILDREN[type(expression)](expression)


def height(expression: Expression) -> int:
    level, count = [expression], 0
    while level:
        level = [child for node in level for child in children(node)]
        count += 1
    return count


def as_traversal(expression: Expression) -> tuple[str | int, ...] | None:
    """The steps of an expression that is a reference and nothing more."""
    start, steps = _static_steps(expression)
    return (start.name, *steps) if type(start) is Name else None


def references(expression: Expression) -> list[Reference]:
    """Every reference to something outside the expression, in the order they are written."""
    found = []
    pending: list[Expression | frozenset[str]] = [expression]
    bound: frozenset[str] = frozenset()
    while pending:
        node = pending.pop()
        if type(node) is Literal:
            continue
        if type(node) is ObjectOf:  # most of a manifest, and most of its parts are literals
            for key, item in reversed(node.items):
                if type(item) is not Literal:
                    pending.append(item)
                if type(key) is not Literal:
                    pending.append(key)
        elif isinstance(node, frozenset):  # a loop's scope starts or ends here
            bound = node
        elif isinstance(node, (Name, GetAttr, Index)):
            start, steps = _static_steps(node)
            if type(start) is not Name:
                pending += (start.key, start.target) if type(start) is Index else (start,)
            elif start.name not in bound:
                found.append(Reference((start.name, *steps), node.span))
        elif isinstance(node, (For, TemplateFor)):
            collection, *inner = children(node)
            names = {node.value_name, node.key_name or node.value_name}
            pending += (bound, *reversed(inner), bound | names, collection)
        else:
            pending += reversed(children(node))
    return found


def chains(expression: Expression) -> Iterator[Chain]:
    """What `references` finds, but for bare names, in more detail and more slowly."""
    pending: list[tuple[Expression, frozenset[str], frozenset[Guard]]]
    pending = [(expression, frozenset(), frozenset())]
    while pending:
        node, bound, guards = pending.pop()
        if isinstance(node, (GetAttr, Index, syntax.Splat)):
            start, steps, inner = _all_steps(node)
            if not isinstance(start, Name):
                inner.append(start)
            elif start.name not in bound:
                yield Chain((ChainStep("name", start.name, start.span), *steps), node.span, guards)
        else:
            inner = list(children(node))
        first = others = bound, guards
        if isinstance(node, (For, TemplateFor)):
            names = {node.value_name, node.key_name or node.value_name}
            others = bound | names, guards | {"skippable"}
        elif isinstance(node, syntax.Call) and node.name in ("try", "can"):
            first = others = bound, guards | {"tried"}
        elif isinstance(node, syntax.Conditional) or getattr(node, "operator", "") in ("&&", "||"):
            first, others = (bound, guards | {"deciding"}), (bound, guards | {"skippable"})
        pending += reversed([(one, *(others if at else first)) for at, one in enumerate(inner)])


def _all_steps(node: Expression) -> tuple[Expression, list[ChainStep], list[Expression]]:
    """What the steps start from, the steps, and their computed keys."""
    steps: list[ChainStep] = []
    keys: list[Expression] = []
    sources: list[Expression] = []  # of the splats that we are in
    while True:
        span = None if sources else node.span
        if isinstance(node, GetAttr):
            steps.append(ChainStep("name", node.name, span))
            node = node.target
        elif isinstance(node, Index):
            key = _literal_key(node.key)
            steps.append(ChainStep("computed" if key is None else "key", key, span))
            keys += [node.key] if key is None else []
            node = node.target
        elif isinstance(node, syntax.Splat):
            sources.append(node.source)
            node = node.each
        elif sources:
            steps.append(ChainStep("splat", None, None))
            node = sources.pop()
        else:
            return node, steps[::-1], keys[::-1]


def _static_steps(node: Expression) -> tuple[Expression, list[str | int]]:
    """What is left when the trailing attributes and literal keys are taken off, and those."""
    steps: list[str | int] = []
    while True:
        if type(node) is GetAttr:
            steps.append(node.name)
        elif type(node) is Index and (key := _literal_key(node.key)) is not None:
            steps.append(key)
        else:
            return node, steps[::-1]
        node = node.target


def _literal_key(key: Expression) -> str | int | None:
    value = key.value if type(key) is Literal else None
    return value if isinstance(value, (str, int)) and not isinstance(value, bool) else None


_CHILDREN: dict[type, Callable[[Any], Sequence[Expression]]] = {
    Literal: lambda node: (),
    Name: lambda node: (),
    syntax.SplatItem: lambda node: (),
    syntax.Template: lambda node: node.parts,
    TemplateFor: lambda node: (node.collection, node.body),
    GetAttr: lambda node: (node.target,),
    Index: lambda node: (node.target, node.key),
    syntax.Splat: lambda node: (node.source, node.each),
    syntax.Call: lambda node: node.arguments,
    syntax.Unary: lambda node: (node.operand,),
    syntax.Binary: lambda node: (node.left, node.right),
    syntax.Conditional: lambda node: (node.condition, node.if_true, node.if_false),
    syntax.TupleOf: lambda node: node.items,
    syntax.ObjectOf: lambda node: [part for item in node.items for part in item],
    For: lambda node: [
        part for part in (node.collection, node.key, node.value, node.condition) if part
    ],
}


def entry_of(expression: Expression | None, key: object) -> Expression | None:
    """The value that an object, written out, gives to a key."""
    items = reversed(expression.items) if isinstance(expression, ObjectOf) else ()
    return next((v for k, v in items if isinstance(k, Literal) and k.value == key), None)


def expressions_in(body: Body) -> Iterator[Expression]:
    """Those of its arguments, and of the blocks in it."""
    yield from (attribute.expression for attribute in body.attributes.values())
    for block in body.blocks:
        yield from expressions_in(block.body)
