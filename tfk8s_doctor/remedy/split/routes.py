"""The layer of each address, including those that are only in a state."""

from __future__ import annotations

from functools import cached_property

from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.plan.moves import address_in, literal_key
from tfk8s_doctor.remedy.split.layering import Layering


class Routes:
    def __init__(self, layering: Layering) -> None:
        self._layering = layering
        self._graph = layering.graph
        self._moves = [
            (module, old, new)
            for module in self._graph.tree.walk()
            for block in module.module.moved
            if (old := named_by(block, "from")) and (new := named_by(block, "to"))
        ]

    @cached_property
    def blocks(self) -> dict[str, int]:
        """By address without keys. A module's entry is for what has none of its own."""
        layering = self._layering
        table = {n: layering.levels[n] for n, node in self._graph.nodes.items() if node.applies}
        for module in self._graph.tree.walk():
            if module.parent and (layers := layering.layers_in(module)):
                table[module.name] = layers[-1]
        for _ in self._moves:  # each round follows one more link of a chain
            former: dict[str, int] = {}
            for module, old, new in self._moves:
                before, after = module.prefix + old.node, module.prefix + new.node
                for name, layer in table.items():
                    if _within(name, after) and not _within(name, before):
                        former[before + name.removeprefix(after)] = layer
                unread = self._graph.nodes.get(_nearest(after, table) or "")
                if unread and unread.owner.unread:
                    former[before] = table[unread.owner.name]
            if former.keys() <= table.keys():
                break
            table = former | table
        return table

    @cached_property
    def instances(self) -> dict[tuple[str, str | int], int]:
        """By block and key, the instances that do not go where the rest of their block does."""
        keys = self._layering.keys
        table: dict[tuple[str, str | int], int] = {
            (name, key): layer for name, own in keys.items() for key, layer in own.items()
        }
        for module, old, new in self._moves:
            before, after = module.prefix + old.node, module.prefix + new.node
            if old.key is not None and not old.is_module:
                table[before, old.key] = table.get((after, new.key or 0), self.layer(after))
            elif new.key is None:
                table |= {(before, key): layer for key, layer in keys.get(after, {}).items()}
        return {at: layer for at, layer in table.items() if layer != self.layer(at[0])}

    @cached_property
    def _moved_into_keys(self) -> dict[str, int]:
        keys = self._layering.keys
        return {
            module.prefix + old.node: self._layering.level(module.prefix + new.node, new.key)
            for module, old, new in self._moves
            if module.prefix + new.node in keys and new.key is not None and old.key is None
        }

    @cached_property
    def table(self) -> dict[str, int]:
        return self.blocks | self._moved_into_keys

    def layer(self, node: str) -> int:
        """What belongs nowhere goes last, where any provider can be configured to remove it."""
        nearest = _nearest(node, self.table)
        return self._layering.count - 1 if nearest is None else self.table[nearest]

    def layer_of(self, address: Address) -> int:
        by_key = None if address.key is None else self.instances.get((address.node, address.key))
        return self.layer(address.node) if by_key is None else by_key

    def layers_for(self, module: ModuleNode, address: Address) -> set[int]:
        """The layers that hold something of an address written in a module."""
        node = module.prefix + address.node
        if address.key is not None and (node, address.key) in self.instances:
            return {self.instances[node, address.key]}
        layers = {self.layer(node)}
        if address.is_module:
            layers.update(layer for name, layer in self.table.items() if _within(name, node))
        if address.key is None or address.is_module:
            layers.update(at for (name, _), at in self.instances.items() if _within(name, node))
        return layers


def named_by(block: Block, argument: str) -> Address | None:
    return address_in(block.body.expression(argument), literal_key)


def _within(name: str, outer: str) -> bool:
    return f"{name}.".startswith(f"{outer}.")


def _nearest(node: str, table: dict[str, int]) -> str | None:
    while node and node not in table:
        node = ".".join(node.split(".")[:-2])
    return node or None
