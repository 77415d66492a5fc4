"""The values that a unit gives its variables: `inputs`, and the `extra_arguments` of a plan."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from tfk8s_doctor.config.inputs import constant
from tfk8s_doctor.config.module import Module
from tfk8s_doctor.config.terragrunt.configuration import Configuration
from tfk8s_doctor.config.terragrunt.merging import entry
from tfk8s_doctor.hcl.native import parse_expression
from tfk8s_doctor.hcl.syntax import Block, Name
from tfk8s_doctor.lang.codecs import json
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Null, Opaque, Seq, String, Value, joined
from tfk8s_doctor.model.errors import InputError

# A variable file and whether it must exist, a variable with its value, or what we cannot tell.
Argument: TypeAlias = tuple[Path, bool] | tuple[str, Value] | Opaque


def from_inputs(inputs: Value, module: Module) -> dict[str, Value]:
    given = {name: entry(inputs, name) for name in module.variables}
    return {
        name: as_text_would_be(value, module.variables[name])
        for name, value in given.items()
        if value is not None
    }


def as_text_would_be(value: Value, declaration: Block) -> Value:
    """Inputs travel as TF_VAR_ text, which Terraform parses only for a type that is not plain."""
    declared = declaration.body.expression("type")
    if declared is None:
        return json.encode(value) if isinstance(value, (Map, Seq)) else value
    is_plain = isinstance(declared, Name) and declared.name in ("string", "number", "bool")
    if isinstance(value, (Map, Seq)) and is_plain:
        return json.encode(value)
    if isinstance(value, String) and not is_plain:
        with suppress(InputError):
            return constant(parse_expression(value.text, ""))
    return value


def respelt(value: Value, copy: str, repository: str) -> Value:
    """In the copy of an earlier revision, each absolute path would look like a change."""
    if isinstance(value, Map):
        entries = {name: respelt(item, copy, repository) for name, item in value.entries.items()}
        return replace(value, entries=entries)
    if isinstance(value, Seq):
        return replace(value, items=tuple(respelt(item, copy, repository) for item in value.items))
    if isinstance(value, String):
        return replace(value, text=value.text.replace(copy, repository))
    return value


def extra_arguments(config: Configuration) -> list[Map]:
    """The blocks that may apply to a plan. A unit's block replaces a parent's of that name."""
    blocks = {
        block.labels: layer.value_of(block.body, block.header)
        for layer in config.layers
        for terraform in layer.file.body.blocks_of("terraform")
        for block in terraform.body.blocks_of("extra_arguments")
    }
    wanted = {String("plan"), String("apply")}
    return [
        block
        for block in blocks.values()
        if any(isinstance(c, Opaque) or c in wanted for c in _items(dig(block, "commands")))
    ]


def from_env_vars(block: Map, module: Module) -> dict[str, Value]:
    variables = dig(block, "env_vars")
    names = module.variables if isinstance(variables, Map) else ()
    given = {name: entry(variables, f"TF_VAR_{name}") for name in names}
    return from_inputs(Map({name: v for name, v in given.items() if v is not None}), module)


def arguments_of(block: Map) -> Iterator[Argument]:
    """In the order in which Terragrunt passes them."""
    words = iter(_items(dig(block, "arguments")))
    for word in words:
        flag, rest = _split(word)
        if flag is None and isinstance(word, Opaque):
            yield word
        flag = (flag or "").replace("--", "-", 1)
        if flag in ("-var", "-var-file"):
            value = rest or next(words, Null())
            yield from _variable(value) if flag == "-var" else _files([value], True)
    yield from _files(_items(dig(block, "required_var_files")), True)
    yield from _files(_items(dig(block, "optional_var_files")), False)


def _variable(assignment: Value) -> Iterator[Argument]:
    name, value = _split(assignment)
    if name and value:
        yield name, value
    elif isinstance(assignment, Opaque):
        yield assignment


def _files(paths: list[Value], required: bool) -> Iterator[Argument]:
    for path in paths:
        if isinstance(path, String) and "\0" not in path.text:
            yield Path(path.text), required
        elif isinstance(path, Opaque):
            yield path


def _split(word: Value) -> tuple[str | None, Value | None]:
    """What stands before the first `=`, if we can tell, and what follows it."""
    parts = word.parts if isinstance(word, Opaque) else ()
    first, *others = (word.text,) if isinstance(word, String) else parts or (None,)
    if not isinstance(first, str):
        return None, None
    name, equals, rest = first.partition("=")
    if not equals:
        return (None if others else name), None
    return name, joined([rest, *(part for part in others if part is not None)])


def _items(value: Value) -> list[Value]:
    if isinstance(value, Seq):
        return list(value.items)
    return [value] if isinstance(value, Opaque) else []
