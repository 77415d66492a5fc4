"""Terraform's JSON syntax, where only a schema tells blocks from arguments and text from code."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from tfk8s_doctor.hcl.build import set_twice
from tfk8s_doctor.hcl.json_values import read_json
from tfk8s_doctor.hcl.native import collector_paused, parse_expression, parse_template
from tfk8s_doctor.hcl.syntax import (
    Attribute,
    Block,
    Body,
    Expression,
    File,
    Literal,
    ObjectOf,
    Template,
    TupleOf,
)
from tfk8s_doctor.model.conflicts import naming_conflicts
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span


def _with_strings(value: Expression, read: Callable[[str, Span], Expression]) -> Expression:
    if isinstance(value, TupleOf):
        return TupleOf(tuple([_with_strings(item, read) for item in value.items]), value.span)
    if isinstance(value, ObjectOf):
        items = [(_with_strings(key, read), _with_strings(item, read)) for key, item in value.items]
        return ObjectOf(tuple(items), value.span)
    if isinstance(value, Literal) and isinstance(value.value, str):
        return read(value.value, value.span)._replace(span=value.span)
    return value


def _read_template(text: str, span: Span) -> Expression:
    if "${" not in text and "%{" not in text:
        return Literal(text, span)
    template = parse_template(text, span.path, span)
    if isinstance(template, Template) and len(template.parts) == 1:
        part = template.parts[0]
        if isinstance(part, Literal) and isinstance(part.value, str):
            return part
    return template


def _read_code(text: str, span: Span) -> Expression:
    if text.startswith("${"):  # as generators write it
        return _read_template(text, span)
    return parse_expression(text, span.path, span)


def _templates(value: Expression) -> Expression:
    return _with_strings(value, _read_template)


def _code(value: Expression) -> Expression:
    return _with_strings(value, _read_code)


def _constant(value: Expression) -> Expression:
    return value


def _provider_map(value: Expression) -> Expression:
    """As in the native syntax, a key is a literal if it is one word, and else a traversal."""
    if not isinstance(value, ObjectOf):
        return value
    items = [(_code(key) if "." in _text(key) else key, _code(item)) for key, item in value.items]
    return ObjectOf(tuple(items), value.span)


def _requirement(value: Expression) -> Expression:
    if not isinstance(value, ObjectOf):
        return value
    items = [
        (key, _code(item) if _text(key) == "configuration_aliases" else item)
        for key, item in value.items
    ]
    return ObjectOf(tuple(items), value.span)


class _Schema(NamedTuple):
    labels: int = 0
    blocks: Mapping[str, str] = {}  # by block type, the name of its schema
    arguments: Mapping[str, Callable[[Expression], Expression]] = {}
    other_arguments: Callable[[Expression], Expression] = _templates


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


_CONDITIONS = {"precondition": "plain", "postcondition": "plain"}
_RESOURCE = _Schema(
    2,
    {**_same("lifecycle", "dynamic", "provisioner"), "connection": "plain"},
    {"depends_on": _code, "provider": _code},
)
_SCHEMAS = {
    "file": _Schema(
        blocks={
            **_same("terraform", "variable", "output", "module", "provider", "resource"),
            **_same("import", "moved", "removed", "check"),
            **dict.fromkeys(("data", "ephemeral", "action"), "resource"),
            "locals": "plain",
        }
    ),
    "plain": _Schema(),
    "constants": _Schema(other_arguments=_constant),
    "terraform": _Schema(
        blocks={
            **_same("required_providers", "backend", "cloud"),
            "provider_meta": "backend",
            "encryption": "constants",
        },
        arguments={"experiments": _code},
        other_arguments=_constant,
    ),
    "required_providers": _Schema(other_arguments=_requirement),
    "backend": _Schema(1, {"workspaces": "constants"}, other_arguments=_constant),
    "cloud": _Schema(0, {"workspaces": "constants"}, other_arguments=_constant),
    "variable": _Schema(1, {"validation": "plain"}, {"type": _code}, _constant),
    "output": _Schema(
        1, _CONDITIONS, {"depends_on": _code, "description": _constant, "type": _code}
    ),
    "module": _Schema(1, arguments={"providers": _provider_map, "depends_on": _code}),
    "provider": _Schema(1, _same("dynamic"), {"alias": _constant, "version": _constant}),
    "resource": _RESOURCE,
    "lifecycle": _Schema(
        0,
        {**_CONDITIONS, **_same("action_trigger")},
        {"ignore_changes": _code, "replace_triggered_by": _code},
    ),
    "action_trigger": _Schema(arguments={"events": _code, "actions": _code}),
    "dynamic": _Schema(1, _same("content"), {"iterator": _code}),
    "content": _Schema(0, _same("dynamic")),
    "provisioner": _Schema(1, {"connection": "plain"}, {"when": _code, "on_failure": _code}),
    "import": _Schema(arguments={"to": _code, "provider": _code}),
    "moved": _Schema(other_arguments=_code),
    "removed": _Schema(0, _RESOURCE.blocks, {"from": _code}),
    "check": _Schema(1, {"data": "resource", "assert": "plain"}),
}


def parse_json_file(text: str, path: str) -> File:
    """A .tf.json file. Blocks that a provider defines stay arguments: we lack their schemas."""
    return _file(text, path, _SCHEMAS["file"])


def parse_json_variables(text: str, path: str) -> File:
    """A .tfvars.json file, whose strings are not templates."""
    return _file(text, path, _SCHEMAS["constants"])


def _file(text: str, path: str, schema: _Schema) -> File:
    with collector_paused(), naming_conflicts(text, path):
        return File(path, _body(read_json(text, path), schema), ())


def _text(key: Expression) -> str:
    return str(key.value) if isinstance(key, Literal) else ""


def _properties(value: Expression) -> Iterator[tuple[Expression, Expression]]:
    """Of an object, or of an array of them, which is how JSON keeps blocks in order."""
    for item in value.items if isinstance(value, TupleOf) else (value,):
        if isinstance(item, ObjectOf):
            yield from item.items
        elif not _is_null(item):
            raise InputError("expected a JSON object here", item.span)


def _is_null(value: Expression) -> bool:
    return isinstance(value, Literal) and value.value is None


def _body(value: Expression, schema: _Schema) -> Body:
    attributes: dict[str, Attribute] = {}
    blocks: list[Block] = []
    for key, item in _properties(value):
        name = _text(key)
        if name in schema.blocks:
            blocks += _blocks(name, (), key.span, item, _SCHEMAS[schema.blocks[name]])
        elif name != "//":
            expression = schema.arguments.get(name, schema.other_arguments)(item)
            attribute = Attribute(name, expression, key.span.to(item.span))
            if attributes.setdefault(name, attribute) is not attribute:
                raise set_twice(attributes[name], attribute)
    return Body(attributes, tuple(blocks))


def _blocks(
    block_type: str, labels: tuple[str, ...], header: Span, value: Expression, schema: _Schema
) -> Iterator[Block]:
    """A block's header is the key of its last label, the only part that is its own."""
    if len(labels) < schema.labels:
        for key, item in _properties(value):
            yield from _blocks(block_type, (*labels, _text(key)), key.span, item, schema)
    elif isinstance(value, TupleOf):
        for item in value.items:
            yield Block(block_type, labels, _body(item, schema), header, header.to(item.span))
    elif not _is_null(value):
        yield Block(block_type, labels, _body(value, schema), header, header.to(value.span))
