"""The outputs of one root, as another reads them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial

from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.values import Map, Opaque, Origin, Seq, Unknown, Value, joined
from tfk8s_doctor.model.fast_dataclass import fast_dataclass


class Outputs(dict[str, Value]):
    """The entries of an `outputs` object."""

    def __init__(self, root: str, values: Mapping[str, Value], gone: frozenset[str]) -> None:
        super().__init__(values)
        self.root = root
        self.gone = gone  # those that an earlier revision had

    def with_defaults(self, defaults: Mapping[str, Value]) -> Outputs:
        return Outputs(self.root, {**defaults, **self}, self.gone)


@fast_dataclass
class _InRoot:
    root: Hashable
    identity: Hashable


def exported(value: Value, root: Hashable, origin: Origin) -> Value:
    """A value for use outside its root, where `var.name` stands for something else."""
    export = partial(exported, root=root, origin=origin)
    if isinstance(value, Map):
        return replace(value, entries={key: export(item) for key, item in value.entries.items()})
    if isinstance(value, Seq):
        return replace(value, items=tuple(map(export, value.items)))
    if isinstance(value, Unknown):  # the state has it
        return Opaque(object(), (origin,), value.type, sensitive=value.sensitive)
    if not isinstance(value, Opaque) or isinstance(value.identity, _InRoot):
        return value
    if value.parts:
        parts = (part if isinstance(part, str) else export(part) for part in value.parts)
        return joined((p for p in parts if isinstance(p, str | Opaque)), sensitive=value.sensitive)
    inner = value.member

    def member(name: str) -> Value | None:
        found = inner(name) if inner else None
        return None if found is None else export(found)

    identity = _InRoot(root, value.identity)
    return replace(value, identity=identity, origins=(origin,), member=inner and member)


class MissingOutput(EvalError):
    def __init__(self, outputs: Outputs, name: str) -> None:
        super().__init__(f'the root {outputs.root} has no output "{name}"', kind="missing-output")
        self.outputs = outputs
        self.name = name
