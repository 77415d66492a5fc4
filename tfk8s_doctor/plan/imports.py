"""The root's `import` blocks."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from tfk8s_doctor.hcl.syntax import Block, Expression
from tfk8s_doctor.lang.convert import elements
from tfk8s_doctor.lang.loops import Bindings
from tfk8s_doctor.lang.values import NULL, Map, Number, Seq, String, Value, opaque_from
from tfk8s_doctor.model.address import Address, Key
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.moves import address_in
from tfk8s_doctor.plan.scope import ModuleInstance


class Import(NamedTuple):
    id: Value
    span: Span


class Imports:
    def __init__(self, root: ModuleInstance) -> None:
        self._root = root
        self._blocks: dict[str, list[Block]] = {}
        self._expanded: dict[str, tuple[dict[Address, Import], bool]] = {}
        for block in root.node.module.imports:
            if target := address_in(block.body.expression("to"), lambda _: None):
                self._blocks.setdefault(target.node, []).append(block)

    def of(self, address: Address) -> Import | None:
        return self._for_node(address.node)[0].get(address) if self._blocks else None

    def may_import(self, address: Address) -> bool:
        if not self._blocks:
            return False
        known, some_opaque = self._for_node(address.node)
        return some_opaque or address in known

    def _for_node(self, node: str) -> tuple[dict[Address, Import], bool]:
        if node not in self._expanded:
            self._expanded[node] = ({}, True)  # what a cycle sees
            found = [pair for block in self._blocks.get(node, []) for pair in self._expand(block)]
            known = {address: item for address, item in found if address}
            self._expanded[node] = (known, any(address is None for address, _ in found))
        return self._expanded[node]

    def _expand(self, block: Block) -> Iterator[tuple[Address | None, Import]]:
        for bindings in self._turns(block):
            opaque_keys: list[Value] = []
            address = address_in(
                block.body.expression("to"), partial(self._key, bindings, opaque_keys)
            )
            given = block.body.attributes.get("id")
            value = self._root.evaluate(given.expression, bindings) if given else NULL
            doubtful = bool(opaque_keys) or "?" in bindings
            yield (
                None if doubtful else address,
                Import(value, given.span if given else block.header),
            )

    def _turns(self, block: Block) -> list[Bindings]:
        expression = block.body.expression("for_each")
        if expression is None:
            return [{}]
        collection = self._root.evaluate(expression)
        if isinstance(collection, (Seq, Map)):
            return [{"each": Map({"key": k, "value": item})} for k, item in elements(collection)]
        return [{"each": opaque_from("each", collection), "?": collection}]

    def _key(self, bindings: Bindings, opaque_keys: list[Value], expression: Expression) -> Key:
        key = self._root.evaluate(expression, bindings)
        if isinstance(key, (String, Number)):
            return key.text if isinstance(key, String) else int(key.number)
        opaque_keys.append(key)
        return None
