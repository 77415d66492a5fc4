"""What each layer holds besides its resources, and which references cross between layers.

Locals, data sources, variables and providers hold no state, so each layer that needs one has it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import field

from tfk8s_doctor.config.module import dotted_name
from tfk8s_doctor.config.state import State
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.plan.graph import CALL
from tfk8s_doctor.plan.provider_configs import passed_providers, provider_config_of, resolve
from tfk8s_doctor.remedy.split.layering import Layering, is_remote
from tfk8s_doctor.remedy.split.refusal import CannotSplit
from tfk8s_doctor.remedy.split.routes import Routes, named_by
from tfk8s_doctor.remedy.split.uses import BlockRef, BlockRefs

# Credentials that would have expired by the time that a later layer read them from a state.
_SHORT_LIVED = re.compile(r"ephemeral\.|data\.\w*(_auth|_token|client_config|_credentials)\.")
SETTINGS_BLOCKS = ("terraform", "language")  # every layer has them
_UNUSED_FIRST = ("module", "output", "data", "local", "variable")


@fast_dataclass(frozen=False)
class LayerContents:
    """One layer."""

    holders: dict[str, None] = field(default_factory=dict)  # nodes and unnamed blocks, in order
    crossings: dict[BlockRef, list[int]] = field(default_factory=dict)  # with the reading layers
    dropped: list[BlockRef] = field(default_factory=list)  # entries of depends_on
    # By module, the provider configurations that it names or implies.
    providers: dict[ModuleNode, set[str]] = field(default_factory=dict)
    short_lived: list[BlockRef] = field(default_factory=list)  # crossings that may go stale

    def has(self, module: ModuleNode) -> bool:
        return module.parent is None or module.prefix + CALL in self.holders

    def has_whole(self, module: ModuleNode) -> bool:
        return module.name in self.holders


class LayerContentsBuilder:
    def __init__(self, layering: Layering, routes: Routes, uses: BlockRefs) -> None:
        self._layering = layering
        self._routes = routes
        self._uses = uses
        self._graph = layering.graph
        self._pending: list[tuple[str, int]] = []
        self._placed: set[str] = set()
        self.layers = [LayerContents() for _ in range(layering.count)]

    def pack(self, state: State) -> list[LayerContents]:
        graph = self._graph
        for name, node in graph.nodes.items():
            for layer in self._layering.layers_of(name) if node.applies else ():
                self.need(name, layer)
        for key, (module, block) in self._uses.unnamed.items():
            for layer in self._layers_for(key, module, block):
                self.need(key, layer)
        for address, entry in state.items():
            if address.node not in graph.nodes:  # its provider has to be there to destroy it
                names = (
                    address.resource_type.partition("_")[0],
                    (entry.provider_alias or "").partition("[")[0],
                )
                layer = self._routes.layer_of(address)
                self._offer_provider(graph.tree, ".".join(filter(None, names)), layer)
        self._settle()
        for kind in _UNUSED_FIRST:
            for name, node in graph.nodes.items():
                is_pure = kind != "module" or not self._layering.layers_in(node.owner)
                if node.kind == kind and is_pure and name not in self._placed:
                    self.need(name, self._home(name, node.owner))
        return self.layers

    def need(self, holder: str, layer: int) -> None:
        self._pending.append((holder, layer))
        self._settle()

    def _settle(self) -> None:
        while self._pending:
            holder, layer = self._pending.pop()
            if holder in self.layers[layer].holders or not self._is_declared(holder):
                continue
            self.layers[layer].holders[holder] = None
            self._placed.add(holder)
            self._pending += ((name, layer) for name in self._structure(holder, layer))
            for use in self._uses.of(holder):
                self._follow(use, layer)

    def _is_declared(self, holder: str) -> bool:
        return holder in self._graph.nodes or holder in self._uses.unnamed

    def _structure(self, holder: str, layer: int) -> Iterator[str]:
        """What a holder needs without referring to it."""
        if holder in self._uses.unnamed:
            module, block = self._uses.unnamed[holder]
            if block.type not in SETTINGS_BLOCKS:
                yield module.prefix + CALL
            for name in _providers_of(block):
                self._offer_provider(module, name, layer)
            return
        kind, owner, name, _ = self._graph.nodes[holder]
        yield owner.prefix + CALL
        if kind in ("resource", "data"):
            block = owner.module.resources[name]
            self._note_provider(owner, _provider_name(block), layer)
            yield provider_config_of(owner, block).node
        elif kind == "call" and owner.parent:
            yield owner.parent.prefix + CALL
            alone = self._layering.layers_in(owner) in ([], [layer])
            if alone and self._layering.levels[owner.name] <= layer:
                yield owner.name
        elif kind == "module" and owner.parent:
            yield from (n for n in self._graph.edges(holder) if n.startswith(owner.prefix))
            yield from (f"{owner.prefix}provider.{name}" for name in owner.module.providers)
            inherited = self._graph.tree.module.providers if owner.unread else ()
            for name in (
                *passed_providers(owner).values(),
                *(n for n in inherited if "." not in n),
            ):
                self._offer_provider(owner.parent, name, layer)

    def _offer_provider(self, module: ModuleNode, name: str, layer: int) -> None:
        node = resolve(module, name).node
        if self._layering.levels.get(node, 0) <= layer:
            self._note_provider(module, name, layer)
            self._pending.append((node, layer))

    def _note_provider(self, module: ModuleNode, name: str, layer: int) -> None:
        self.layers[layer].providers.setdefault(module, set()).add(name)
        if module.parent and (passed := passed_providers(module).get(name)):
            self._note_provider(module.parent, passed, layer)
        elif module.parent and "." not in name and resolve(module, name).owner is not module:
            self._note_provider(module.parent, name, layer)

    def _follow(self, use: BlockRef, layer: int) -> None:
        target, contents = self._graph.nodes[use.target], self.layers[layer]
        if target.applies:
            layers = self._layering.layers_of(use.target)
        else:
            layers = self._layering.layers_in(target.owner) if target.kind == "module" else []
        if layers and use.role == "depends_on":
            if layer not in layers:
                contents.dropped.append(use)
        elif target.applies:
            if earlier := [other for other in layers if other < layer]:
                contents.crossings[use] = earlier
        elif target.kind == "module":
            self._read_outputs(use, layer, layers)
        elif self._layering.levels[use.target] <= layer:
            self._pending.append((use.target, layer))
        else:
            message = f"{use.target} is needed in a layer that comes before what it is made from."
            raise CannotSplit(message, use.span)

    def _read_outputs(self, use: BlockRef, layer: int, layers: list[int]) -> None:
        module = self._graph.nodes[use.target].owner
        needed = [module.prefix + CALL, *self._uses.outputs_read(use)]
        ready = max(self._layering.levels[name] for name in needed)
        source = next((other for other in layers if ready <= other < layer), layer)
        if source < layer and any(_SHORT_LIVED.search(name) for name in self._made_from(needed)):
            if is_remote(module):
                self.layers[layer].short_lived.append(use)
            else:
                source = layer
        if source < layer:
            self.layers[layer].crossings[use] = [source]
        self._pending += ((name, source) for name in needed)

    def _made_from(self, names: list[str]) -> set[str]:
        """These and what they refer to, as far as the nearest resources."""
        reached: set[str] = set()
        pending = list(names)
        while pending:
            if (name := pending.pop()) in reached:
                continue
            reached.add(name)
            if name in self._graph.nodes and self._graph.nodes[name].applies:
                continue
            for use in self._uses.of(name):
                is_module = self._graph.nodes[use.target].kind == "module"
                pending += (is_module and self._uses.outputs_read(use)) or [use.target]
        return reached

    def _home(self, holder: str, owner: ModuleNode) -> int:
        """For what nothing needs: the first layer that can have it without cutting a module."""
        levels, nodes = self._layering.levels, self._graph.nodes
        names = [n for n in (*self._made_from([holder]), owner.prefix + CALL) if n in nodes]
        level = max((levels[name] for name in names), default=0)
        for module in {nodes[name].owner for name in names}:
            if module.parent and len(layers := self._layering.layers_in(module)) == 1:
                level = max(level, layers[0])
        beside = self._layering.layers_in(owner) if owner.parent else []
        return next((layer for layer in beside if layer >= level), level)

    def _layers_for(self, key: str, module: ModuleNode, block: Block) -> set[int]:
        if block.type in SETTINGS_BLOCKS:
            return set() if module.parent else set(range(len(self.layers)))
        if block.type == "check":
            configs = (
                provider_config_of(module, data).node for data in block.body.blocks_of("data")
            )
            levels = (self._layering.levels.get(node, 0) for node in configs)
            return {max([self._home(key, module), *levels])}
        address = named_by(block, "to" if block.type == "import" else "from")
        if address is None:
            raise CannotSplit(f"This {block.type} block names no address.", block.header)
        layers = self._routes.layers_for(module, address)
        if block.type == "import" and len(layers) > 1:
            message = f"This imports into {address}, whose keys go to different layers."
            raise CannotSplit(f"{message} Write one import block for each key.", block.header)
        return layers


def _provider_name(resource: Block) -> str:
    chosen = dotted_name(resource.body.expression("provider"))
    return chosen or resource.labels[0].partition("_")[0]


def _providers_of(block: Block) -> list[str]:
    names = [_provider_name(data) for data in block.body.blocks_of("data") if data.labels]
    if chosen := dotted_name(block.body.expression("provider")):
        names.append(chosen)
    gone = named_by(block, "from")
    return names + ([gone.resource_type.partition("_")[0]] if gone and not gone.is_module else [])
