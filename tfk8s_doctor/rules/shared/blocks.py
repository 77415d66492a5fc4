"""The Kubernetes and Helm blocks of a root. Terraform validates those with no instances too."""

from collections.abc import Iterator

from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.fast_tuple import NamedTuple

_PREFIXES = ("kubernetes_", "helm_", "kubectl_")


class OwnBlock(NamedTuple):
    node: str
    owner: ModuleNode
    block: Block


def is_own(block: Block) -> bool:
    return block.type in ("resource", "data") and block.labels[0].startswith(_PREFIXES)


def own_blocks(inventory: Inventory) -> Iterator[OwnBlock]:
    """Once for each call of its module."""
    for owner in inventory.plan.root.tree.walk():
        for name, block in owner.module.resources.items():
            if is_own(block):
                yield OwnBlock(owner.prefix + name, owner, block)
