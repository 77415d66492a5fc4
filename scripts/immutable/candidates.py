"""Each field of a kind, and objects that may be valid with a value in it."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

Json = dict[str, Any]

_SKIPPED = ("apiVersion", "kind", "metadata", "status")
# These cannot be set on creation, or would make the server dial something.
_NOT_PROBED = ("ephemeralContainers", "conversion", "schema", "managedFields", "ownerReferences")
_OF_NESTED_METADATA = ("name", "labels", "annotations")
_TEXTS = ("a", "b", "/a", "/b", "example.com/a", "example.com/b", "192.0.2.1", "192.0.2.2")
_BY_DEFINITION = {"Quantity": ["2", "3"], "IntOrString": [1, 2], "Time": []}
_BY_TYPE: dict[str, list[Any]] = {"integer": [1, 2], "boolean": [True, False]}
_RESOURCE_LISTS = ("limits", "requests", "capacity", "hard")


class Step(NamedTuple):
    definition: str
    field: str
    inner: int | str | None  # the position in a list, or the key in a map


@dataclass(frozen=True)
class Field:
    steps: tuple[Step, ...]
    values: tuple[Any, ...]  # not all need be valid

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(step.field for step in self.steps)

    @property
    def path(self) -> list[str | int]:
        return [key for step in self.steps for key in step[1:] if key is not None]


class Candidates:
    def __init__(self, definitions: Mapping[str, Json], hints: Json) -> None:
        self._definitions = definitions
        self._hints = hints

    def fields(self, definition: str, above: tuple[Step, ...] = ()) -> Iterator[Field]:
        for name, node in self._definitions[definition].get("properties", {}).items():
            is_metadata = definition.endswith(".ObjectMeta")
            if name in _NOT_PROBED or (is_metadata and name not in _OF_NESTED_METADATA):
                continue
            if name == "status" or (not above and name in _SKIPPED):
                continue
            steps = (*above, Step(definition, name, _inner_key(name, node, definition)))
            if nested := self._nested(node):
                yield from self.fields(nested, steps)
            else:
                yield Field(steps, tuple(self._values(name, node)))

    def holders(self, sample: Json, field: Field) -> Iterator[Json]:
        """The sample with all that lies above the field, filled in in one way after another."""
        helped = [at for at, step in enumerate(field.steps) if self._part(step.definition)]
        for uses in product((True, False), repeat=len(helped)):
            chosen = {at for at, used in zip(helped, uses, strict=True) if used}
            made = holder = copy.deepcopy(sample)
            for at, step in enumerate(field.steps):
                if at and not holder:
                    holder.update(self._least(step.definition, helped=at in chosen))
                if at < len(field.steps) - 1:
                    holder = _entered(holder, step)
            yield made

    def _least(self, definition: str, *, helped: bool = True) -> Json:
        schema, made = self._definitions[definition], {}
        for name in schema.get("required", []):
            node = schema["properties"][name]
            nested = self._nested(node)
            value = self._least(nested) if nested else next(iter(self._values(name, node)), None)
            made[name] = [value] if "items" in node else value
        return made | (copy.deepcopy(self._part(definition)) if helped else {})

    def _part(self, definition: str) -> Json:
        part: Json = self._hints["parts"].get(definition.rpartition(".")[2], {})
        return part

    def _nested(self, node: Json) -> str | None:
        target = _target(node)
        return target if target and "properties" in self._definitions[target] else None

    def _values(self, name: str, node: Json) -> list[Any]:
        if target := _target(node):
            return _BY_DEFINITION.get(target.rpartition(".")[2], [])
        leaf = _element(node)
        if leaf.get("format") == "byte":
            return ["YQ==", "Yg=="]
        hinted: list[Any] = self._hints["values"].get(name, [])
        return hinted or leaf.get("enum") or _BY_TYPE.get(leaf.get("type", ""), list(_TEXTS))


def with_value(body: Json, field: Field, value: Any) -> Json:
    made = holder = copy.deepcopy(body)
    for step in field.steps[:-1]:
        holder = _entered(holder, step)
    last = field.steps[-1]
    if isinstance(last.inner, str):
        value = {**holder.get(last.field, {}), last.inner: value}
    holder[last.field] = [value] if last.inner == 0 else value
    return made


def without(body: Json, field: Field, depth: int) -> Json:
    """Without the field, or without the part that is so many steps down the way to it."""
    made = holder = copy.deepcopy(body)
    for step in field.steps[: depth - 1]:
        holder = _entered(holder, step)
    last = field.steps[depth - 1]
    if isinstance(last.inner, str) and len(holder.get(last.field, ())) > 1:
        holder[last.field].pop(last.inner, None)
    else:
        holder.pop(last.field, None)
    return made


def value_at(body: Any, field: Field) -> Any:
    for key in field.path:
        try:
            body = body[key]
        except (LookupError, TypeError):
            return None
    return body


def _entered(holder: Json, step: Step) -> Json:
    inner: Any = holder.setdefault(step.field, [{}] if step.inner == 0 else {})
    entered: Json = inner if step.inner is None else inner[0] if step.inner == 0 else {}
    return inner.setdefault(step.inner, {}) if isinstance(step.inner, str) else entered


def _inner_key(name: str, node: Json, definition: str) -> int | str | None:
    if "additionalProperties" not in node:
        return 0 if "items" in node else None
    if name not in _RESOURCE_LISTS:
        return "key"
    return "storage" if "Volume" in definition else "cpu"


def _element(node: Json) -> Json:
    element: Json = node.get("items") or node.get("additionalProperties") or node
    return element


def _target(node: Json) -> str | None:
    element = _element(node)
    reference: str = element.get("allOf", [element])[0].get("$ref", "")
    return reference.rpartition("/")[2] or None
