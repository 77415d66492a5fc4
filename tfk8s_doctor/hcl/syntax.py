"""The syntax tree. Nodes are named tuples because a large root builds millions of them."""

from __future__ import annotations

from fractions import Fraction
from typing import TypeAlias

from tfk8s_doctor.model.fast_tuple import NamedTuple, RecursiveTuple
from tfk8s_doctor.model.span import Span


class Literal(RecursiveTuple):
    """A constant, a quoted string without interpolation, or a bare object key."""

    value: str | int | Fraction | bool | None
    span: Span


class Template(RecursiveTuple):
    """Parts to join as a string, with `~` and heredoc indentation already applied.

    A text part is a `Literal` whose span starts on the line of its first remaining character.
    Heredocs and template files are templates even when they hold only text. A lone
    interpolation, `"${x}"`, is not one: it parses as `x`.
    """

    parts: tuple[Expression, ...]
    span: Span


class TemplateFor(RecursiveTuple):
    """`%{ for }`. An `%{ if }` is a `Conditional` between two templates."""

    key_name: str | None
    value_name: str
    collection: Expression
    body: Template
    span: Span


class Name(RecursiveTuple):
    name: str
    span: Span


class GetAttr(RecursiveTuple):
    target: Expression
    name: str
    span: Span


class Index(RecursiveTuple):
    target: Expression
    key: Expression
    span: Span


class Splat(RecursiveTuple):
    """`each` is a chain of `GetAttr`, `Index` and `Splat` that starts at a `SplatItem`."""

    source: Expression
    each: Expression
    span: Span


class SplatItem(RecursiveTuple):
    span: Span


class Call(RecursiveTuple):
    name: str  # with its namespace, as in provider::kubernetes::manifest_decode
    arguments: tuple[Expression, ...]
    expand_last: bool
    span: Span


class Unary(RecursiveTuple):
    operator: str
    operand: Expression
    span: Span


class Binary(RecursiveTuple):
    operator: str
    left: Expression
    right: Expression
    span: Span


class Conditional(RecursiveTuple):
    condition: Expression
    if_true: Expression
    if_false: Expression
    span: Span


class TupleOf(RecursiveTuple):
    items: tuple[Expression, ...]
    span: Span


class ObjectOf(RecursiveTuple):
    items: tuple[tuple[Expression, Expression], ...]
    span: Span


class For(RecursiveTuple):
    """A `for` expression. It builds an object if it has a `key`, and otherwise a tuple."""

    key_name: str | None
    value_name: str
    collection: Expression
    key: Expression | None
    value: Expression
    condition: Expression | None
    grouped: bool
    span: Span


Expression: TypeAlias = (
    Literal
    | Template
    | TemplateFor
    | Name
    | GetAttr
    | Index
    | Splat
    | SplatItem
    | Call
    | Unary
    | Binary
    | Conditional
    | TupleOf
    | ObjectOf
    | For
)


class Attribute(NamedTuple):
    name: str
    expression: Expression
    span: Span  # from the name to the end of the expression


class Body(NamedTuple):
    attributes: dict[str, Attribute]
    blocks: tuple[Block, ...]

    def blocks_of(self, block_type: str) -> list[Block]:
        return [block for block in self.blocks if block.type == block_type]

    def expression(self, name: str) -> Expression | None:
        attribute = self.attributes.get(name)
        return attribute.expression if attribute else None


class Block(NamedTuple):
    type: str
    labels: tuple[str, ...]
    body: Body
    header: Span  # the type and labels
    span: Span  # through the closing brace


class Comment(NamedTuple):
    text: str  # with its markers
    span: Span


class File(NamedTuple):
    path: str
    body: Body
    comments: tuple[Comment, ...]
