"""An instance of a data source: read while Terraform plans, or deferred to the apply."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from tfk8s_doctor.hcl.syntax import Body
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.outputs import Outputs
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.types import DYNAMIC
from tfk8s_doctor.lang.values import (
    Map,
    Null,
    Opaque,
    Origin,
    Unknown,
    Value,
    ValuePath,
    gaps,
    marked,
    origins_of,
)
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan import local_data
from tfk8s_doctor.plan.attributes import attribute_value, subject_of
from tfk8s_doctor.plan.graph import CALL
from tfk8s_doctor.plan.instance import Instance

REMOTE_STATE = "terraform_remote_state"


class Deferral(NamedTuple):
    because: str
    waits_for: tuple[Address, ...]
    certain: bool


class DataInstance(Instance):
    _deciding = False

    @property
    def pending(self) -> bool | None:
        return False if self.deferral is None else self.deferral.certain or None

    @cached_property
    def deferral(self) -> Deferral | None:
        saved = self.plan.world.saved
        if self._deciding or (
            saved and self.address in saved.data and self.address not in saved.changes
        ):
            return None
        self._deciding = True  # it is asked again only in a cycle
        arguments = gaps(*map(self.argument, self.argument_names))
        origins = origins_of(gap for gap in arguments if isinstance(gap, Unknown))
        causes = [Deferral(f"it uses {o.subject}", o.waits_for, o.certain) for o in origins]
        if self.block.type == "data":
            causes += self._pending_dependencies()
        if not causes:
            return None
        first = max(causes, key=lambda cause: cause.certain)
        if any(cause.certain and not cause.waits_for for cause in causes):
            return first._replace(waits_for=())
        waits_for = dict.fromkeys(address for cause in causes for address in cause.waits_for)
        return first._replace(waits_for=tuple(waits_for))

    def _pending_dependencies(self) -> Iterator[Deferral]:
        for name, how in self._dependencies().items():
            for other in self.plan.instances_of(name, near=self.scope):
                if other.pending is False:
                    continue
                waits_for: tuple[Address, ...] = (other.target,)
                if self.plan.world.has_applied(other.address):
                    waits_for = ()
                yield Deferral(f"{how} {other.address}", waits_for, other.surely_pending)

    def _dependencies(self) -> dict[str, str]:
        """The nodes whose pending changes defer it, each with the words for the link."""
        graph = self.plan.graph
        if _has_conditions(self.block.body):
            names = sorted(graph.upstream(self.node))
            return {n: "it has a condition and needs" for n in names if graph.nodes[n].applies}
        found: dict[str, str] = {}
        calls = [m.prefix + CALL for m in self.scope.node.ancestors() if m.call]
        for start in (self.node, *calls):
            who = "it" if start == self.node else graph.nodes[start].owner.name
            for name, kind in graph.written_edges(start):
                node = graph.nodes[name]
                if kind == "depends_on" and node.kind == "resource":
                    found.setdefault(name, f"{who} has depends_on for")
                elif kind == "depends_on" and node.kind != "data":  # even a deferred one does not
                    behind = graph.applied_for(name)
                    found = dict.fromkeys(behind, f"the depends_on of {who} leads to") | found
                elif start == self.node and node.kind == "resource":
                    found.setdefault(name, "it refers directly to")
        return {name: how.replace("depends_on of it", "depends_on") for name, how in found.items()}

    def attribute(self, name: str) -> Value:
        return attribute_value(self, name, self._unset)

    def _unset(self, path: ValuePath) -> Value:
        subject = subject_of(self, path)
        local_type = local_data.attribute_type(self.type, path)
        if deferral := self.deferral:
            reason = f"is read only during the apply, since {deferral.because}"
            origin = Origin("data", subject, reason, self.block.header, *deferral[1:])
            return Unknown((origin,), local_type or DYNAMIC, presumed=local_type is None)
        read = self.plan.world.saved and self.plan.world.saved.data.get(self.address)
        if read and (stored := read.attribute(str(path[0]))) is not None:
            self.plan.secrets.remember(stored)
            return dig(stored, *path[1:])
        if (self.type, path) == (REMOTE_STATE, ("outputs",)) and (outputs := self._outputs()):
            return outputs
        if local_type is not None:
            try:
                value = local_data.read(self, str(path[0]))
            except EvalError as error:
                error.span = error.span or self.block.header
                value = self.plan.errors.record(error)
            if value is not None:
                return value
        origin = Origin("data", subject, "is read while Terraform plans", self.block.header)
        opaque = Opaque((self.address, path), (origin,), local_type or DYNAMIC)
        return marked(opaque, self.block.type == "ephemeral")

    def _outputs(self) -> Value | None:
        read = self.plan.world.outputs
        outputs, defaults = read and read(self), self.argument("defaults")
        if not isinstance(outputs, Map) or not isinstance(outputs.entries, Outputs):
            return None
        self.plan.secrets.remember(outputs)
        if isinstance(defaults, Map):
            return Map(outputs.entries.with_defaults(defaults.entries))
        return outputs if isinstance(defaults, Null) else None


def _has_conditions(body: Body) -> bool:
    kinds = {inner.type for block in body.blocks_of("lifecycle") for inner in block.body.blocks}
    return bool(kinds & {"precondition", "postcondition"})
