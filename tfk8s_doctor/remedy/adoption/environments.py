"""Makes each block right for all of a root's environments, since they all read it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import TypeAlias

from tfk8s_doctor.hcl.native import parse_expression
from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.remedy.adoption.takeovers import Takeover
from tfk8s_doctor.remedy.invocation import is_sensitive

WORKSPACE = "terraform.workspace"
Ids: TypeAlias = dict[Address, str]


class OtherEnvironment(NamedTuple):
    """Another environment of the root."""

    name: str
    inventory: Inventory | None  # None where it cannot be read
    takeovers: Sequence[Takeover] | None = None  # None where we have not seen its state


class IdTable(NamedTuple):
    """An import's ID for each value of an expression. For any other, nothing is imported."""

    selector: str
    ids: Mapping[str, str]


class RootEnvironments:
    def __init__(
        self,
        own: Inventory,
        others: Sequence[OtherEnvironment],
        inputs: Sequence[str],
        without: Callable[[frozenset[str]], RootContents],
    ) -> None:
        """`inputs` may differ between runs, as `var.env` does. `without` makes some opaque."""
        self._own = own
        self._others = others
        self._inputs = inputs
        self._without = cache(lambda names: _objects(without(names)))
        self._objects = _objects(own)
        self.presumed: dict[str, None] = {}  # those for which a block imports on trust

    def can_move(self, old: Address, new: Address) -> bool:
        """Elsewhere, the same old key may stand for an object that has another new key."""
        seen = [one for one in self._others if one.takeovers is not None]
        ends = {t.address for one in seen for t in one.takeovers or () if t.old == old}
        if ends - {new}:
            return False
        if _keys(old) == _keys(new) or self._is_fixed([new], self._inputs):
            return True
        return bool(seen) and all(_agrees(one, old) for one in self._others)

    def imports(
        self, group: Sequence[Takeover], *, forgets: bool
    ) -> Mapping[Address, str | IdTable] | None:
        """For the takeovers of one resource. None where no block is right for all.

        `forgets`: a `removed` block makes every environment let go of the old addresses.
        """
        own = {one.address: one.import_id for one in group if one.import_id}
        rows = [(self._own, own)]
        for other in self._others:
            ids = self._ids_in(other, group) if forgets else {}
            if other.inventory is None or ids is None:
                return None
            rows.append((other.inventory, ids))
        found = self.for_all(rows)
        if found and forgets:
            self.presumed |= {one.name: None for one in self._others if one.takeovers is None}
        return found

    def for_all(
        self, rows: Sequence[tuple[Inventory, Ids]]
    ) -> Mapping[Address, str | IdTable] | None:
        """The imports that give each environment its IDs. The first row is this one's."""
        own = rows[0][1]
        is_fixed = self._is_fixed(own, self._inputs)
        found: Mapping[Address, str | IdTable] | None = own
        if not is_fixed or any(ids != own for _, ids in rows):
            tables = (_tables(rows, names) for names in self._selectors(own, is_fixed))
            found = next(filter(None, tables), None)
        if found is None and self._others and all(ids == own for _, ids in rows):
            found = own
        return found

    def _ids_in(self, other: OtherEnvironment, group: Sequence[Takeover]) -> Ids | None:
        """None unless it can take over all that it is made to forget."""
        if other.inventory is None:
            return None
        node, olds = group[0].address.node, {one.old.node for one in group if one.old}
        if other.takeovers is not None and olds:
            theirs = [one for one in other.takeovers if one.address.node == node and one.import_id]
            held = {old for old in other.inventory.plan.prior.entries if old.node in olds}
            if held - {one.old for one in theirs}:
                return None
            return {one.address: one.import_id or "" for one in theirs}
        # Its state is taken to be as this one is: what is new here is new there.
        new = self._objects.keys() - {one.address for one in group if one.old or one.leaves}
        namespaced = self._own.kinds.namespaced(like := self._objects[group[0].address])
        ids: Ids = {}
        for address, obj in _objects(other.inventory).items():
            if address.node == node and address not in new:
                ref = (
                    obj.config.ref(namespaced) if obj.gvk == like.gvk else other.inventory.ref(obj)
                )
                identifier = obj.applier.import_id(ref) if ref else None
                if identifier is None or obj.resource.conditions or not obj.resource.exact:
                    return None
                ids[address] = identifier
        return ids

    def _is_fixed(self, addresses: Collection[Address], inputs: Collection[str]) -> bool:
        """Whether these instances exist, and are the same objects, whatever the inputs are."""
        blind = self._without(frozenset(inputs))
        return all(
            address in blind
            and address in self._objects
            and not blind[address].resource.conditions
            and _naming(blind[address]) == _naming(self._objects[address])
            for address in addresses
        )

    def _selectors(self, own: Ids, is_fixed: bool) -> Iterator[Sequence[str]]:
        """The inputs that decide the IDs, or else any one that tells the environments apart."""
        plan = self._own.plan
        used = {WORKSPACE, *plan.graph.closure(address.node for address in own)}
        reaching = () if is_fixed else (name for name in self._inputs if name in used)
        if deciding := [name for name in reaching if not self._is_fixed(own, [name])]:
            yield deciding
        if self._others:
            yield from ([name] for name in sorted(self._inputs, key=lambda n: "env" not in n))


def _objects(inventory: Inventory | RootContents) -> dict[Address, KubeObject]:
    return {obj.resource.address: obj for obj in inventory.declared}


def _naming(obj: KubeObject) -> object:
    return obj.gvk, obj.config.name, obj.config.namespace


def _keys(address: Address) -> list[object]:
    return [step.key for step in address.steps if step.key is not None]


def _agrees(other: OtherEnvironment, old: Address) -> bool:
    if other.inventory is None or other.takeovers is None:
        return False
    is_moved = any(one.old == old for one in other.takeovers)
    return is_moved or old not in other.inventory.plan.prior.entries


def _tables(
    rows: Sequence[tuple[Inventory, Ids]], names: Sequence[str]
) -> dict[Address, str | IdTable] | None:
    """None unless the inputs' values tell apart the environments whose imports differ."""
    template = '"' + "/".join(f"${{{name}}}" for name in names) + '"'
    selector = template if names[1:] else names[0]
    by_key: dict[str, Ids] = {}
    for inventory, ids in rows:
        key = _key(inventory, names, selector)
        if key is None or by_key.setdefault(key, ids) != ids:
            return None
    addresses = sorted({address for ids in by_key.values() for address in ids}, key=str)
    return {
        a: IdTable(selector, {key: by_key[key][a] for key in sorted(by_key) if a in by_key[key]})
        for a in addresses
    }


def _key(inventory: Inventory, names: Sequence[str], selector: str) -> str | None:
    """The selector's value, if it is text that may be written to a file."""
    plan = inventory.plan
    if any(is_sensitive(plan.root, n.removeprefix("var.")) for n in names if n != WORKSPACE):
        return None
    value = plan.scope.evaluate(parse_expression(f"tostring({selector})", ""))
    if not isinstance(value, String) or any(text in value.text for text in inventory.secrets.texts):
        return None
    return value.text
