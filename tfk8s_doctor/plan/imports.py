"""The `import` blocks of a root and of its modules."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block, Expression
from tfk8s_doctor.lang.convert import elements
from tfk8s_doctor.lang.loops import Bindings
from tfk8s_doctor.lang.values import NULL, Map, Number, Seq, String, Value, opaque_from
from tfk8s_doctor.model.address import Address, Key
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.moves import address_in, literal_key
from tfk8s_doctor.plan.scope import ModuleInstance


class Import(NamedTuple):
    id: Value
    span: Span
    identity: Value = NULL  # given instead of an ID


class Imports:
    def __init__(self, root: ModuleInstance) -> None:
        self._plan = root.plan
        self._blocks: dict[str, list[tuple[ModuleNode, Block]]] = {}
        self._expanded: dict[str, tuple[dict[Address, Import], bool]] = {}
        for module in root.node.walk():
            for block in module.module.imports:
                if target := address_in(block.body.expression("to"), lambda _: None):
                    self._blocks.setdefault(module.prefix + target.node, []).append((module, block))

    def __bool__(self) -> bool:
        return bool(self._blocks)

    def of(self, address: Address) -> Import | None:
        return self._for_node(address.node)[0].get(address) if self._blocks else None

    def may_import(self, address: Address) -> bool:
        if not self._blocks:
            return False
        known, some_opaque = self._for_node(address.node)
        return some_opaque or address in known

    def is_written_for(self, address: Address) -> bool:
        """Terraform refuses a second block with the same `to`, even if `for_each` is empty."""
        return any(
            address_in(block.body.expression("to"), literal_key) == address
            for module, block in self._blocks.get(address.node, ())
            if not module.prefix
        )

    def _for_node(self, node: str) -> tuple[dict[Address, Import], bool]:
        if node not in self._expanded:
            self._expanded[node] = ({}, True)  # what a cycle sees
            found = [
                pair
                for module, block in self._blocks.get(node, [])
                for scope in self._plan.scopes_of(module)
                for pair in _expand(scope, block)
            ]
            known = {address: item for address, item in found if address}
            self._expanded[node] = (known, any(address is None for address, _ in found))
        return self._expanded[node]


def _expand(scope: ModuleInstance, block: Block) -> Iterator[tuple[Address | None, Import]]:
    given = block.body.attributes.get("id") or block.body.attributes.get("identity")
    for bindings in _turns(scope, block):
        opaque_keys: list[Value] = []
        inner = address_in(block.body.expression("to"), partial(_key, scope, bindings, opaque_keys))
        value = scope.evaluate(given.expression, bindings) if given else NULL
        item = Import(value, given.span if given else block.header)
        if given and given.name == "identity":
            item = item._replace(id=NULL, identity=value)
        if inner is None or opaque_keys or "?" in bindings:
            yield None, item
        else:
            yield Address((*scope.address.steps, *inner.steps)), item


def _turns(scope: ModuleInstance, block: Block) -> list[Bindings]:
    expression = block.body.expression("for_each")
    if expression is None:
        return [{}]
    collection = scope.evaluate(expression)
    if isinstance(collection, (Seq, Map)):
        return [{"each": Map({"key": k, "value": item})} for k, item in elements(collection)]
    return [{"each": opaque_from("each", collection), "?": collection}]


def _key(
    scope: ModuleInstance, bindings: Bindings, opaque_keys: list[Value], expression: Expression
) -> Key:
    key = scope.evaluate(expression, bindings)
    if isinstance(key, (String, Number)):
        return key.text if isinstance(key, String) else int(key.number)
    opaque_keys.append(key)
    return None
