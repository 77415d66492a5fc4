"""Which of the objects that exist can be taken over, and how."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.model.secrecy import is_document


class Takeover(NamedTuple):
    """An import, a move, or for a change of type an import with the old address forgotten."""

    address: Address
    import_id: str | None
    old: Address | None = None
    owner: str | None = None
    leaves: tuple[str, Address] | None = None  # another root, and the address that it must forget

    @property
    def is_move(self) -> bool:
        return self.old is not None and self.old.resource_type == self.address.resource_type


def takeovers(inventory: Inventory, findings: Iterable[Finding]) -> dict[Hashable, Takeover]:
    """One for each object, however many instances lay claim to it."""
    claims = [(finding, finding.adoption) for finding in findings if finding.adoption]
    plan = inventory.plan
    objects = {obj.address: obj for obj in inventory.declared} if claims else {}
    # Writing a move turns off the one that Terraform makes by itself.
    recorded_as = {move.new: move.old for move in plan.prior.moves if move.span is None}
    chosen: dict[Hashable, Takeover] = {}
    for finding, adoption in claims:
        obj = objects[finding.address]
        old = adoption.from_address
        leaves = (adoption.from_root, old) if old and adoption.from_root else None
        old = None if leaves else old
        old = recorded_as.get(old, old) if old else None
        takeover = Takeover(obj.resource.address, adoption.import_id, old, adoption.owner, leaves)
        # Terraform refuses an import into an instance that turns out not to be declared.
        unsure = old is None and bool(obj.resource.conditions)
        spelt = takeover.is_move or takeover.import_id is not None
        if spelt and not unsure and not key_holds_secret(inventory, takeover):
            cluster = inventory.providers.cluster_of(obj.provider)
            chosen.setdefault((cluster.label, inventory.identity(obj)), takeover)
    return chosen


def key_holds_secret(inventory: Inventory, takeover: Takeover) -> bool:
    """`for_each` over split YAML makes a whole document, perhaps a Secret, the key."""
    steps = (*takeover.address.steps, *(takeover.old.steps if takeover.old else ()))
    documents = [step.key for step in steps if isinstance(step.key, str) and is_document(step.key)]
    return any(secret in text for text in documents for secret in inventory.secrets.texts)
