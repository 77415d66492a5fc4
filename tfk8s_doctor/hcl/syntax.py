"""The syntax tree. Nodes are named tuples because a large root builds millions of them."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING, Self, TypeAlias, dataclass_transform

from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span

# mypy takes exponential time to narrow a union of recursive tuples, so it sees plain classes.
if TYPE_CHECKING:

    @dataclass_transform(frozen_default=True)
    class _Node:
        def _replace(self, **fields: object) -> Self: ...

else:
    _Node = NamedTuple


class Literal(_Node):
    """A constant, a quoted string without interpolation, or a bare object key."""

    value: str | int | Fraction | bool | None
    span: Span


class Template(_Node):
    """Parts to join as a string, with `~` and heredoc indentation already applied.

    A text part is a `Literal` whose span starts on the line of its first remaining character.
    Heredocs and template files are templates even when they hold only text. A lone
    interpolation, `"${x}"`, is not one: it parses as `x`.
    """

    parts: tuple[Expression, ...]
    span: Span


class TemplateFor(_Node):
    """`%{ for }`. An `%{ if }` is a `Conditional` between two templates."""

    key_name: str | None
    value_name: str
    collection: Expression
    body: Template
    span: Span


class Name(_Node):
    name: str
    span: Span


class GetAttr(_Node):
    target: Expression
    name: str
    span: Span


class Index(_Node):
    target: Expression
    key: Expression
    span: Span


class Splat(_Node):
    """`each` is a chain of `GetAttr`, `Index` and `Splat` that starts at a `SplatItem`."""

    source: Expression
    each: Expression
    span: Span


class SplatItem(_Node):
    span: Span


class Call(_Node):
    name: str  # with its namespace, as in provider::kubernetes::manifest_decode
    arguments: tuple[Expression, ...]
    expand_last: bool
    span: Span


class Unary(_Node):
    operator: str
    operand: Expression
    span: Span


class Binary(_Node):
    operator: str
    left: Expression
    right: Expression
    span: Span


class Conditional(_Node):
    condition: Expression
    if_true: Expression
    if_false: Expression
    span: Span


class TupleOf(_Node):
    items: tuple[Expression, ...]
    span: Span


class ObjectOf(_Node):
    items: tuple[tuple[Expression, Expression], ...]
    span: Span


class For(_Node):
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
