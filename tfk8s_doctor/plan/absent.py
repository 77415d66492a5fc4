"""An instance of a module whose files we lack. The catalog may still know what it does."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from tfk8s_doctor.lang.types import DYNAMIC
from tfk8s_doctor.lang.values import Null, Opaque, Origin, String, Unknown, Value, marked
from tfk8s_doctor.plan.instance import Instance

if TYPE_CHECKING:
    from tfk8s_doctor.kube.catalog import ModuleEntry

VERSION_ARGUMENTS = ("cluster_version", "kubernetes_version", "min_master_version", "k8s_version")


class AbsentModule(Instance):
    @cached_property
    def entry(self) -> ModuleEntry | None:
        call = self.scope.node.children[self.block.labels[0]]
        version = call.version if "version" in self.block.body.attributes else ""
        return self.plan.world.catalog.module(call.source, version) if call.source else None

    @cached_property
    def switched_on(self) -> bool | None:
        return self.entry.switch(self.argument) if self.entry else None

    @property
    def is_new(self) -> bool:
        prior = self.plan.prior
        recorded = self.address in prior.modules or (self.conditions and self.node in prior.nodes)
        return not recorded and not self.plan.world.has_applied(self.address)

    @property
    def pending(self) -> bool | None:
        return self.switched_on if self.is_new or self._upgrades_cluster else False

    @property
    def _upgrades_cluster(self) -> bool:
        """Of a module that we cannot read, only an earlier revision shows the inputs."""
        recorded = self.plan.prior.entries.get(self.address)
        if not (recorded and self.entry and self.entry.creates_cluster):
            return False
        pairs = ((recorded.attribute(name), self.argument(name)) for name in VERSION_ARGUMENTS)
        differ = (
            old != new for old, new in pairs if isinstance(old, String) and isinstance(new, String)
        )
        return any(differ) and not self.plan.world.has_applied(self.address)

    def attribute(self, name: str) -> Value:
        subject = f"{self.address}.{name}"
        entry = None if self.switched_on is False else self.entry
        output = entry.output(name, self.argument) if entry else None
        if output and output.same_as_input:
            given = self.argument(output.same_as_input)
            if not isinstance(given, Null):
                return given
        given_one = entry.gives(output, self.argument) if entry and output else None
        if entry and output and given_one is False and entry.is_at_least(output.null_since):
            return Null(output.type)
        if output and output.computed and self.is_new and given_one is not False:
            certain = bool(self.switched_on and given_one) and not self.conditions
            reason, waits_for = "is known only after apply", (self.target,)
            origin = Origin("module", subject, reason, self.block.header, waits_for, certain)
            return marked(Unknown((origin,), output.type), output.sensitive)
        reason = "comes from a module that was not read"
        origin = Origin("module", subject, reason, self.block.header)
        opaque = Opaque((self.address, name), (origin,), output.type if output else DYNAMIC)
        return marked(opaque, bool(output and output.sensitive))
