"""What each rule of python-hcl2's grammar builds.

A builder gets the values of the rule's symbols: tokens, nodes, and lists for repetitions.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.syntax import Attribute, Block, Body, Expression, Literal, Name
from tfk8s_doctor.hcl.template_parts import Marker, Text, assemble, split_lines
from tfk8s_doctor.hcl.tokens import DEEPEST_NESTING, too_deep
from tfk8s_doctor.hcl.walk import height
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.span import Span

TALLEST_EXPRESSION = 2000  # a chain of operators is as tall as it is long

_CONSTANTS = {"true": True, "false": False, "null": None}
_Node = TypeVar("_Node")
if TYPE_CHECKING:

    def _new(kind: type[_Node], fields: object, /) -> _Node: ...

else:
    _new = tuple.__new__  # skips the named tuple's own, slower constructor

# How a traversal goes on: "." and a name, "[" or ".0" and a key, ".*" or "[*]".
_Step: TypeAlias = tuple[str, Any, Span]


class Notes:
    """What builders remember during one parse."""

    def __init__(self) -> None:
        # Nodes that add height without a bracket, so that only suspects need be measured.
        self.links = 0
        # By the id of the result, which is kept alive: what it was made from.
        self.splats: dict[int, tuple[Expression, list[_Step], Expression]] = {}


Build: TypeAlias = Callable[[list[Any], Notes], Any]


def builder_for(rule: str, symbols: Sequence[str]) -> Build | None:
    """None where the rule only renames the value of its one symbol."""
    if rule.startswith("__"):
        return _append if symbols[0] == rule else _as_list
    if rule == "expr_term":
        return {"identifier": _name, "LPAR": _parenthesized}.get(symbols[0])
    if rule in _BUILDERS or len(symbols) != 1:
        return _BUILDERS[rule]
    return None


def check_height(expression: Expression) -> None:
    if height(expression) > TALLEST_EXPRESSION:
        message = f"this expression chains more than {TALLEST_EXPRESSION} operations"
        raise InputError(message, expression.span)


def _cover(first: Any, last: Any) -> Span:
    start, end = first[-1], last[-1]
    return _new(Span, (start[0], start[1], start[2], end[3], end[4]))


def _as_list(values: list[Any], notes: Notes) -> list[Any]:
    return values


def _append(values: list[Any], notes: Notes) -> Any:
    values[0] += values[1:]
    return values[0]


def _flat(values: list[Any]) -> list[Any]:
    flat: list[Any] = []
    for value in values:
        if type(value) is list:
            flat += value
        else:
            flat.append(value)
    return flat


def _body(values: list[Any], notes: Notes) -> Body:
    attributes: dict[str, Attribute] = {}
    blocks = []
    last_line = 0
    for item in values[0] if values else ():
        if item.span.line == last_line:
            raise InputError("each argument and block must start on a new line", item.span)
        last_line = item.span.end_line
        if type(item) is Block:
            blocks.append(item)
        elif (first := attributes.setdefault(item.name, item)) is not item:
            raise set_twice(first, item)
    return Body(attributes, tuple(blocks))


def set_twice(first: Attribute, second: Attribute) -> InputError:
    name = f'"{first.name}"' if first.name.replace("-", "_").isidentifier() else "this argument"
    return InputError(f"{name} is already set on line {first.span.line}", second.span)


def _attribute(values: list[Any], notes: Notes) -> Attribute:
    name, _, expression = values
    if notes.links > DEEPEST_NESTING:
        check_height(expression)
    notes.links = 0
    return _new(Attribute, (name[1], expression, _cover(name, expression)))


def _block(values: list[Any], notes: Notes) -> Block:
    *header, _, body, closer = _flat(values)
    labels = tuple(map(_label, header[1:]))
    return Block(
        header[0][1], labels, body, _cover(values[0], header[-1]), _cover(values[0], closer)
    )


def _label(label: Any) -> str:
    if type(label) is tuple:
        return str(label[1])
    if type(label) is Literal and isinstance(label.value, str):
        return label.value
    raise InputError("a block's label cannot hold a template", label.span)


def _literal(values: list[Any], notes: Notes) -> Literal:
    return _new(Literal, values[0][1:])


def _name(values: list[Any], notes: Notes) -> Expression:
    _, name, span = values[0]
    if name in _CONSTANTS:
        return Literal(_CONSTANTS[name], span)
    return _new(Name, (name, span))


def _parenthesized(values: list[Any], notes: Notes) -> Any:
    return values[1]._replace(span=_cover(values[0], values[2]))


def _string(values: list[Any], notes: Notes) -> Any:
    form, span = values[0][1], _cover(values[0], values[-1])
    parts = values[1] if len(values) == 3 else []
    if len(parts) == 1 and type(parts[0]) is Marker and not parts[0].keyword:
        return parts[0].expression._replace(span=span)
    pieces = [
        part
        if type(part) is Marker
        else Text([part[1]] if form == "quoted" else split_lines(part[1]), part[2])
        for part in parts
    ]
    template = assemble(pieces, form == "indented", span)
    if form == "quoted" and not any(type(piece) is Marker for piece in pieces):
        return template.parts[0]._replace(span=span) if template.parts else Literal("", span)
    return template


def _marker(values: list[Any], notes: Notes) -> Marker:
    opener, *inner, closer = values
    keyword = inner[0][1] if opener[0] == "DIRECTIVE_START" else ""
    names = tuple(token[1] for token in inner[1:-2:2])
    expression = inner[-1] if keyword in ("", "if", "for") else None
    notes.links += bool(keyword)
    span = _cover(opener, closer)
    return Marker(keyword, names, expression, "~" in opener[1], "~" in closer[1], span)


def _conditional(values: list[Any], notes: Notes) -> Expression:
    notes.links += 1
    return syntax.Conditional(values[0], values[2], values[4], _cover(values[0], values[4]))


def _binary(values: list[Any], notes: Notes) -> Expression:
    left, (operator, right) = values
    notes.links += 1
    return syntax.Binary(operator[1], left, right, _cover(left, right))


def _unary(values: list[Any], notes: Notes) -> Expression:
    sign, operand = values
    notes.links += 1
    return syntax.Unary(sign[1], operand, _cover(sign, operand))


def _tuple(values: list[Any], notes: Notes) -> Expression:
    return syntax.TupleOf(tuple(_flat(values)[1:-1:2]), _cover(values[0], values[-1]))


def _object(values: list[Any], notes: Notes) -> Expression:
    inner = values[1] if len(values) == 3 else []
    for item in inner[1::2]:
        if len(item) == 2:
            raise InputError("expected a comma or a new line before this key", item[0].span)
    return _new(syntax.ObjectOf, (tuple(inner[::2]), _cover(values[0], values[-1])))


def _object_item(values: list[Any], notes: Notes) -> tuple[Expression, Expression]:
    key, _, value = values
    word = None
    if type(key) is Name:
        word = key.name
    elif type(key) is Literal and (key.value is None or type(key.value) is bool):
        word = "null" if key.value is None else str(key.value).lower()
    if word is not None:
        span = key.span
        is_bare = span.end_column - span.column == len(word) and span.line == span.end_line
        if is_bare:  # a span takes in the parentheses or quotes around a name
            key = _new(Literal, (word, span))
    return key, value


def _arguments(values: list[Any], notes: Notes) -> list[Any]:
    return _flat(values)


def _call(values: list[Any], notes: Notes) -> Expression:
    inner = values[2] if len(values) == 4 else []
    expands = bool(inner) and len(inner) % 2 == 0 and inner[-1][0] == "ELLIPSIS"
    return syntax.Call(values[0][1], tuple(inner[::2]), expands, _cover(values[0], values[-1]))


def _attribute_step(values: list[Any], notes: Notes) -> _Step:
    return ".", values[1][1], values[1][2]


def _index_step(values: list[Any], notes: Notes) -> _Step:
    return "[", values[1], values[2][2]


def _legacy_index_step(values: list[Any], notes: Notes) -> _Step:
    return ".0", Literal(*values[1][1:]), values[1][2]


def _splat_steps(values: list[Any], notes: Notes) -> list[_Step]:
    kind, _, span = values[0]
    return [(".*" if kind == "ATTR_SPLAT" else "[*]", None, span), *_flat(values[1:])]


def _stepped(values: list[Any], notes: Notes) -> Any:
    target, step = values
    notes.links += 1
    node_type = syntax.GetAttr if step[0] == "." else syntax.Index
    return _new(node_type, (target, step[1], _cover(target, step)))


def _splatted(values: list[Any], notes: Notes) -> Expression:
    """The grammar ends a splat at the next one, where HCL nests them, so the steps are rejoined."""
    source, steps = values
    if id(source) in notes.splats:
        source, earlier, _ = notes.splats.pop(id(source))
        steps = earlier + steps
    if len(steps) > DEEPEST_NESTING:
        raise too_deep(steps[DEEPEST_NESTING][2])
    result = _traverse(source, steps, notes)
    notes.splats[id(result)] = (source, steps, result)
    return result


def _traverse(target: Expression, steps: list[_Step], notes: Notes) -> Expression:
    position = 0
    while position < len(steps):
        kind, _, span = step = steps[position]
        position = end = position + 1
        if kind not in (".*", "[*]"):
            target = _stepped([target, step], notes)
            continue
        # `[*]` takes all that follows, and `.*` only what follows with a dot.
        while end < len(steps) and (kind == "[*]" or steps[end][0] in (".", ".0")):
            end += 1
        each = _traverse(syntax.SplatItem(span), steps[position:end], notes)
        target = syntax.Splat(target, each, _cover(target, each))
        notes.links += 1
        position = end
    return target


def _for(values: list[Any], notes: Notes) -> Expression:
    opener, intro, *rest, closer = values
    condition = rest.pop()[1] if type(rest[-1]) is list else None
    key, value = (rest[0], rest[2]) if len(rest) > 1 else (None, rest[0])
    key_name = intro[1][1] if len(intro) == 7 else None
    span = _cover(opener, closer)
    return syntax.For(
        key_name, intro[-4][1], intro[-2], key, value, condition, len(rest) == 4, span
    )


def _misplaced_keyword(values: list[Any], notes: Notes) -> None:
    raise InputError(f'did not expect "{values[0][1]}" here', values[0][2])


_BUILDERS: dict[str, Build] = {
    "body": _body,
    "attribute": _attribute,
    "block": _block,
    "keyword": _misplaced_keyword,
    "int_lit": _literal,
    "float_lit": _literal,
    "template_string": _literal,
    "string": _string,
    "interpolation": _marker,
    "template_if_start": _marker,
    "template_else": _marker,
    "template_endif": _marker,
    "template_for_start": _marker,
    "template_endfor": _marker,
    "conditional": _conditional,
    "binary_op": _binary,
    "binary_term": _as_list,
    "unary_op": _unary,
    "tuple": _tuple,
    "object": _object,
    "object_elem": _object_item,
    "arguments": _arguments,
    "function_call": _call,
    "get_attr": _attribute_step,
    "braces_index": _index_step,
    "short_index": _legacy_index_step,
    "attr_splat": _splat_steps,
    "full_splat": _splat_steps,
    "get_attr_expr_term": _stepped,
    "index_expr_term": _stepped,
    "attr_splat_expr_term": _splatted,
    "full_splat_expr_term": _splatted,
    "for_intro": _as_list,
    "for_cond": _as_list,
    "for_tuple_expr": _for,
    "for_object_expr": _for,
}
