"""Each place where one block refers to another, with what it takes to rewrite it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, TypeAlias

from tfk8s_doctor.config.module import PREFIXED_BLOCKS, nested_type
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Attribute, Block, Body
from tfk8s_doctor.hcl.walk import Chain, ChainStep, chains
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.graph import Graph

Role: TypeAlias = Literal["value", "depends_on", "replace_triggered_by", "for_each"]
CALL_ARGUMENTS = ("count", "for_each", "depends_on")
_NOT_REFERENCES = ("provider", "providers", "ignore_changes")
_ROLES: dict[str, Role] = {
    "depends_on": "depends_on",
    "replace_triggered_by": "replace_triggered_by",
    "for_each": "for_each",
}
_UNNAMED_BLOCKS = ("check", "import", "removed", "terraform", "language")


@fast_dataclass(eq=False)
class BlockRef:
    module: ModuleNode
    holder: str  # the node, or the unnamed block, that it is written in
    argument: str  # the holder's own argument or nested block
    role: Role
    target: str  # a node; for a module, all of it
    steps: tuple[ChainStep, ...]
    length: int  # how many of the steps name the target
    guarded: bool  # it may never be evaluated, or its failure may be caught
    repeated: str | None  # the target's `count` or `for_each`
    span: Span

    @property
    def block(self) -> str:
        return ".".join(str(step.value) for step in self.steps[: self.length])

    @property
    def inside(self) -> tuple[ChainStep, ...]:
        """The steps into one instance. Empty where instances are used whole."""
        rest = self.steps[self.length :]
        if rest and (self.repeated or rest[0].kind == "splat"):
            rest = rest[1:] if rest[0].kind != "name" or self.repeated == "for_each" else ()
        return rest if rest and isinstance(rest[0].value, str) else ()

    @property
    def attribute(self) -> str | None:
        return str(self.inside[0].value) if self.inside else None


class Unnamed(NamedTuple):
    """A block that has references, but that nothing can refer to."""

    module: ModuleNode
    block: Block


class BlockRefs:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._found: dict[str, list[BlockRef]] = {}

    @cached_property
    def unnamed(self) -> dict[str, Unnamed]:
        return {
            unnamed_key(module, block): Unnamed(module, block)
            for module in self.graph.tree.walk()
            for file in module.module.files
            for block in file.body.blocks
            if block.type in _UNNAMED_BLOCKS
        }

    def of(self, holder: str) -> list[BlockRef]:
        if holder not in self._found:
            self._found[holder] = [
                use
                for module, argument, attribute, guarded in self.arguments(holder)
                for chain in chains(attribute.expression)
                if (use := self._use(module, holder, argument, attribute, chain, guarded))
            ]
        return self._found[holder]

    def arguments(self, holder: str) -> Iterator[tuple[ModuleNode, str, Attribute, bool]]:
        """The attributes at any depth: in which module, under which argument, and if guarded."""
        for module, body, guarded in self._bodies(holder):
            for attribute in body.attributes.values():
                if attribute.name not in _NOT_REFERENCES:
                    yield module, attribute.name, attribute, guarded
            for block in body.blocks:
                for attribute in _nested_attributes(block.body):
                    unsure = guarded or block.type in ("provisioner", "connection")
                    yield module, nested_type(block), attribute, unsure or _has_dynamic(block)

    def _bodies(self, holder: str) -> Iterator[tuple[ModuleNode, Body, bool]]:
        if holder in self.unnamed:
            module, block = self.unnamed[holder]
            kept = {n: a for n, a in block.body.attributes.items() if n not in ("to", "from")}
            yield module, Body(kept, block.body.blocks), True
            return
        kind, owner, name, _ = self.graph.nodes[holder]
        declared = owner.module
        if kind == "local":
            yield owner, Body({"value": declared.locals[name]._replace(name="value")}, ()), False
        elif kind not in ("call", "module"):
            tables = {
                "variable": declared.variables,
                "output": declared.outputs,
                "provider": declared.providers,
            }
            body = tables.get(kind, declared.resources)[name].body
            yield owner, body, repetition(body) is not None
        if owner.parent and owner.call:
            given = owner.call.body.attributes
            names = {
                "variable": [name],
                "call": (*CALL_ARGUMENTS, "source", "version"),
                "module": given.keys() - CALL_ARGUMENTS if owner.unread else (),
            }.get(kind, ())
            own = {name: attribute for name, attribute in given.items() if name in names}
            yield owner.parent, Body(own, ()), repetition(owner.call.body) is not None

    def _use(
        self,
        module: ModuleNode,
        holder: str,
        argument: str,
        attribute: Attribute,
        chain: Chain,
        guarded: bool,
    ) -> BlockRef | None:
        steps, span, guarded = chain.steps, chain.span, guarded or bool(chain.guards)
        length = 3 if steps[0].value in PREFIXED_BLOCKS else 2
        target = module.prefix + ".".join(str(step.value) for step in steps[:length])
        node = self.graph.nodes.get(target)
        if node is None or target == holder or steps[0].value in ("output", "provider"):
            return None
        block = node.owner.call if node.kind == "module" else None
        if node.kind in ("resource", "data"):
            block = node.owner.module.resources[node.name]
        repeated = repetition(block.body) if block else None
        role = _ROLES.get(attribute.name, "value")
        return BlockRef(
            module, holder, argument, role, target, steps, length, guarded, repeated, span
        )

    def outputs_read(self, use: BlockRef) -> list[str]:
        """The outputs that a reference to a module takes."""
        child = self.graph.nodes[use.target].owner
        declared = child.module.outputs
        names = [use.attribute] if use.attribute in declared else list(declared)
        return [f"{child.prefix}output.{name}" for name in names]


def unnamed_key(module: ModuleNode, block: Block) -> str:
    header = block.header
    return f"{module.prefix}{block.type} at {header.path}:{header.line}:{header.column}"


def repetition(body: Body) -> str | None:
    return next((name for name in ("count", "for_each") if name in body.attributes), None)


def _nested_attributes(body: Body) -> Iterator[Attribute]:
    yield from (item for item in body.attributes.values() if item.name not in _NOT_REFERENCES)
    for block in body.blocks:
        yield from _nested_attributes(block.body)


def _has_dynamic(block: Block) -> bool:
    return block.type == "dynamic" or any(map(_has_dynamic, block.body.blocks))
