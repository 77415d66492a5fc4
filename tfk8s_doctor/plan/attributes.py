"""Attributes of a resource or data source: what its block sets, and what the provider adds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from tfk8s_doctor.config.module import nested_type
from tfk8s_doctor.kube.providers import schemas as provider_schemas
from tfk8s_doctor.lang.convert import convert
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.traversal import Unexpanded
from tfk8s_doctor.lang.types import DYNAMIC
from tfk8s_doctor.lang.values import (
    NULL,
    Map,
    Null,
    Number,
    Opaque,
    Origin,
    Seq,
    String,
    Value,
    ValuePath,
    marked,
)
from tfk8s_doctor.plan.instance import Instance

Unset: TypeAlias = Callable[[ValuePath], Value]


def names_of(path: ValuePath) -> list[str]:
    return [step for step in path if isinstance(step, str)]


def subject_of(instance: Instance, path: ValuePath) -> str:
    steps = (f".{step}" if isinstance(step, str) else f"[{step}]" for step in path)
    return f"{instance.address}{''.join(steps)}"


def attribute_value(instance: Instance, name: str, unset: Unset) -> Value:
    given = instance.argument(name)
    if (kept := instance.seen_blocks.get(name)) and kept[0] is given:
        return kept[1]
    is_block = any(nested_type(block) == name for block in instance.block.body.blocks)
    value = _seen(instance, given, (name,), unset, is_block)
    if is_block and isinstance(given, Seq):  # its records ask `unset` anew each time
        instance.seen_blocks[name] = given, value
    return value


def _seen(instance: Instance, given: Value, path: ValuePath, unset: Unset, is_block: bool) -> Value:
    managed = instance.block.type == "resource"
    facts = provider_schemas.attribute(instance.type, *names_of(path)) if managed else None
    if isinstance(given, Null):
        return marked(unset(path), bool(facts and facts.sensitive))
    if is_block or (facts and facts.block):
        return _blocks(instance, given, path, unset, known_list=facts is not None)
    if facts is None:
        # The provider's schema, which we lack, may make a tuple a list or a set.
        return replace(given, kind_certain=False) if isinstance(given, Seq) else given
    try:
        converted = given if facts.type == DYNAMIC else convert(given, facts.type)
    except EvalError:
        converted = given
    return marked(converted, facts.sensitive)


def _blocks(
    instance: Instance, given: Value, path: ValuePath, unset: Unset, known_list: bool
) -> Value:
    if not isinstance(given, (Seq, Map)):
        return given
    contents = given.items if isinstance(given, Seq) else (given,)
    records = [_record(instance, item, (*path, at), unset) for at, item in enumerate(contents)]
    if known_list or len(records) != 1:
        return Seq(tuple(records), "tuple", kind_certain=False)
    # Without the schema, one block may be a list of one or a plain object. This serves as both.
    identity = Unexpanded(subject_of(instance, path), Number(0), records[0])
    return replace(records[0], identity=identity)


def _record(instance: Instance, content: Value, path: ValuePath, unset: Unset) -> Opaque:
    texts: dict[str, Value] = {}

    def member(name: str) -> Value:
        given = content.entries.get(name, NULL) if isinstance(content, Map) else NULL
        if isinstance(given, String):
            if name not in texts:
                texts[name] = _seen(instance, given, (*path, name), unset, False)
            return texts[name]
        nested = isinstance(given, Seq) and not given.kind_certain and bool(given.items)
        is_block = nested and isinstance(given, Seq) and isinstance(given.items[0], Map)
        return _seen(instance, given, (*path, name), unset, is_block)

    origin = Origin("other", subject_of(instance, path), "is used as a whole")
    return Opaque((instance.address, path), (origin,), not_null=True, member=member)
