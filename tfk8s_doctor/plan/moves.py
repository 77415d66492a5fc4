"""The state as Terraform sees it after `moved` and `removed` blocks."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from tfk8s_doctor.config.module import is_literally
from tfk8s_doctor.config.root import Root
from tfk8s_doctor.config.state import Recorded, State
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block, Expression, GetAttr, Index, Literal, Name
from tfk8s_doctor.model.address import Address, Key, Step, parse_address, quote
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.lifecycle import skips_destroy


class Move(NamedTuple):
    """A move that the next apply will make."""

    old: Address
    new: Address
    span: Span | None  # None where Terraform makes it by itself, for a `count` that came or went


class _Statement(NamedTuple):
    module: ModuleNode
    old: Address
    new: Address
    span: Span


def address_in(node: Expression | None, key_of: Callable[[Expression], Key]) -> Address | None:
    """The address that an expression spells. A key for which `key_of` gives None is left out."""

    def text(part: Expression | None) -> str:
        if isinstance(part, GetAttr):
            return f"{text(part.target)}.{part.name}"
        if isinstance(part, Index):
            key = key_of(part.key)
            index = "" if key is None else f"[{quote(key) if isinstance(key, str) else key}]"
            return text(part.target) + index
        return part.name if isinstance(part, Name) else "?"

    try:
        return parse_address(text(node))
    except InputError:
        return None


def literal_key(node: Expression) -> Key:
    return node.value if isinstance(node, Literal) and isinstance(node.value, (str, int)) else None


class PriorState:
    def __init__(self, root: Root, state: State) -> None:
        self._root = root
        self._modules = {module.name: module for module in root.tree.walk()}
        self.moves: list[Move] = []
        self.entries: dict[Address, Recorded] = {}
        statements = self._statements() if state else []
        for address, entry in state.items():
            moved, span = _follow(address, statements) if statements else (address, None)
            moved = self._recounted(moved)
            if moved != address and moved not in state and moved not in self.entries:
                self.moves.append(Move(address, moved, span))
                address = moved
            self.entries[address] = entry

    @cached_property
    def modules(self) -> set[Address]:
        """The module instances that hold something."""
        return {
            Address(address.steps[:length])
            for address in self.entries
            for length in range(1, len(address.steps) + 1)
            if Address(address.steps[:length]).is_module
        }

    @cached_property
    def nodes(self) -> set[str]:
        return {address.node for address in (*self.entries, *self.modules)}

    def forgets(self, address: Address) -> bool:
        """Whether it would be dropped from the state, and the object left be."""
        own = self._block_at(address)
        if own and skips_destroy(own):
            return True
        for module in self._modules.values():
            for block in module.module.removed:
                named = address_in(block.body.expression("from"), literal_key)
                if named and f"{address.node}.".startswith(f"{module.prefix}{named.node}."):
                    return self._keeps_object(block)
        return own is None and address in self.entries and self.entries[address].skips_destroy

    def _keeps_object(self, removed: Block) -> bool:
        settings = [b.body.expression("destroy") for b in removed.body.blocks_of("lifecycle")]
        if not any(settings):
            return self._root.engine == "tofu"
        return is_literally(settings[0], False)

    def _statements(self) -> list[_Statement]:
        statements = []
        for module in self._modules.values():
            for block in module.module.moved:
                old, new = (
                    address_in(block.body.expression(n), literal_key) for n in ("from", "to")
                )
                if old and new:
                    statements.append(_Statement(module, old, new, block.header))
        return statements

    def _block_at(self, address: Address) -> Block | None:
        if (node := self._modules.get(address.parent.node)) is None:
            return None
        name = address.steps[-1].name
        table = node.module.calls if address.is_module else node.module.resources
        return table.get(name.removeprefix("module."))

    def _recounted(self, address: Address) -> Address:
        """After a `count` that came or went. Only OpenTofu follows that on a module call."""
        steps, node = [], self._root.tree
        for step in address.steps:
            is_call, name = step.name.startswith("module."), step.name.removeprefix("module.")
            block = (node.module.calls if is_call else node.module.resources).get(name)
            follows = step.key in (None, 0) and (self._root.engine == "tofu" or not is_call)
            if block and follows and "for_each" not in block.body.attributes:
                step = Step(step.name, 0 if "count" in block.body.attributes else None)
            steps.append(step)
            if not is_call or name not in node.children:
                break
            node = node.children[name]
        return Address((*steps, *address.steps[len(steps) :]))


def _follow(address: Address, statements: list[_Statement]) -> tuple[Address, Span | None]:
    span = None
    remaining = list(statements)
    while step := next(((s, a) for s in remaining if (a := _moved(address, s))), None):
        remaining.remove(step[0])
        address, span = step[1], step[0].span
    return address, span


def _moved(address: Address, statement: _Statement) -> Address | None:
    depth = statement.module.prefix.count(".") // 2
    outer, inner = Address(address.steps[:depth]), Address(address.steps[depth:])
    old, new = statement.old, statement.new
    if outer.node != statement.module.name or not old.covers(inner):
        return None
    matched = inner.steps[len(old.steps) - 1]
    if old.key is None and new.key is None:
        last = Step(new.steps[-1].name, matched.key)
    elif matched.key == old.key:
        last = new.steps[-1]
    else:
        return None
    return Address((*outer.steps, *new.steps[:-1], last, *inner.steps[len(old.steps) :]))
