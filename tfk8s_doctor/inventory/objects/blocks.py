"""The blocks that make Kubernetes objects."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.inventory.appliers import applier_of
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.expansion import Expansion
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.scope import ModuleInstance


class Repeated(NamedTuple):
    """A block with `count` or `for_each` that makes Kubernetes objects, or a module of them."""

    scope: ModuleInstance
    address: Address
    block: Block
    expansion: Expansion


def repeated_blocks(plan: Plan) -> Iterator[Repeated]:
    for module in plan.root.tree.walk():
        names = [name for name, block in module.module.resources.items() if _is_object(block)]
        names += [f"module.{n}" for n, child in module.children.items() if holds_objects(child)]
        for scope in plan.scopes_of(module) if names else ():
            for name in names:
                if (expansion := scope.expansion(name)).argument:
                    yield Repeated(scope, scope.address.child(name), scope.block(name), expansion)


def holds_objects(module: ModuleNode) -> bool:
    return any(_is_object(b) for inner in module.walk() for b in inner.module.resources.values())


def _is_object(block: Block) -> bool:
    return block.type == "resource" and applier_of(block.labels[0]) is not None
