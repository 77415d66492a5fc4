"""What resources, data sources and unread modules have in common."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.lang.convert import convert
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.types import BOOL
from tfk8s_doctor.lang.values import (
    NULL,
    Bool,
    Map,
    Null,
    Opaque,
    Origin,
    Seq,
    Unknown,
    Value,
    gaps,
)
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.bodies import META_ARGUMENTS, names_in, setting
from tfk8s_doctor.plan.expansion import Condition, Slot

if TYPE_CHECKING:
    from tfk8s_doctor.plan.scope import ModuleInstance


class Arguments(Protocol):
    """Reads a block, or its entry in a state. A path steps into the first of nested blocks."""

    def __call__(self, name: str, /, *path: str) -> Value: ...


class Instance:
    def __init__(
        self,
        scope: ModuleInstance,
        block: Block,
        address: Address,
        slot: Slot,
        conditions: tuple[Condition, ...],
    ) -> None:
        self.scope = scope
        self.plan = scope.plan
        self.block = block
        self.address = address
        self.node = address.node
        self.type = block.labels[0]
        self.bindings = slot.bindings
        self.conditions = conditions  # empty if it surely exists
        self.exact = scope.exact and slot.exact_key  # False if the address lacks a key
        self._arguments: dict[str, Value] = {}

    def __repr__(self) -> str:
        return f"<{self.address}>"

    @property
    def is_new(self) -> bool:
        """Whether the next apply makes it for the first time."""
        return False

    @property
    def pending(self) -> bool | None:
        """Whether the plan holds a change for it. None where we cannot tell."""
        raise NotImplementedError

    @property
    def surely_pending(self) -> bool:
        return bool(self.pending) and not self.conditions

    @cached_property
    def seen_blocks(self) -> dict[str, tuple[Value, Value]]:
        """Nested blocks as they are written, and as a reference gives them."""
        return {}

    def attribute(self, name: str) -> Value:
        """What a reference to one of its attributes gives while Terraform plans."""
        raise NotImplementedError

    def value(self) -> Value:
        origin = Origin("other", str(self.address), "is used as a whole", self.block.header)
        return Opaque(("instance", self.address), (origin,), not_null=True, member=self.attribute)

    @property
    def argument_names(self) -> list[str]:
        return [name for name in names_in(self.block.body) if name not in META_ARGUMENTS]

    def argument(self, name: str, *path: str) -> Value:
        """What the block itself sets, or null."""
        if name not in self._arguments:
            if name not in self.block.body.attributes and not self.block.body.blocks:
                return NULL
            body, evaluate = self.block.body, self.scope.evaluate_argument
            compute = partial(setting, body, name, self.bindings, evaluate, self.plan.budget)
            subject = f"{self.address.steps[-1]}.{name}"
            unique = subject if self.exact else f"{subject} ({id(self.bindings)})"
            self._arguments[name] = self.scope.once(unique, self.span_of(name), compute)
            # The rules go through all of it, and through its text.
            self.plan.budget.spend(self.plan.budget.size(self._arguments[name]), self.block.header)
        return step_into(self._arguments[name], *path) if path else self._arguments[name]

    def eventual_argument(self, name: str, *path: str) -> Value:
        """The argument as it will be during the apply: what is unknown in it now is then opaque.

        For the text that a provider reads only then, where one unknown would hide all the rest.
        """
        value = self.argument(name, *path)
        if self.plan.world.all_applied or not any(isinstance(g, Unknown) for g in gaps(value)):
            return value
        twin = self.plan.eventual.counterpart(self)
        return twin.argument(name, *path) if twin else value

    def span_of(self, name: str) -> Span:
        """Where an argument is set, or else the block's header."""
        if attribute := self.block.body.attributes.get(name):
            return attribute.span
        nested = self.block.body.blocks_of(name)
        return nested[0].header if nested else self.block.header

    def excludes(self, other: Instance) -> bool:
        """Whether their conditions show that the two never exist together."""
        mine = self.conditions
        return bool(mine) and any(one.excludes(two) for one in mine for two in other.conditions)

    @property
    def target(self) -> Address:
        """The narrowest address that `-target` accepts for it."""
        scope, address = self.scope, self.address
        while not scope.exact and scope.caller:
            scope, address = scope.caller, scope.address
        return address


def step_into(value: Value, *path: str) -> Value:
    for name in path:
        if isinstance(value, Seq):
            value = value.items[0] if value.items else NULL
        value = value.entries.get(name, NULL) if isinstance(value, Map) else dig(value, name)
    return value


def switch(value: Value) -> bool | None:
    """An optional boolean that is off by default. None where we cannot see it."""
    try:
        flag = convert(value, BOOL)
    except EvalError:
        return None
    return flag.truth if isinstance(flag, Bool) else False if isinstance(flag, Null) else None
