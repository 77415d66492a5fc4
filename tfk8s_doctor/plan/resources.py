"""An instance of a managed resource."""

from __future__ import annotations

from functools import cached_property

from tfk8s_doctor.config.saved_plan import SavedChange
from tfk8s_doctor.config.state import Recorded
from tfk8s_doctor.kube.providers import schemas as provider_schemas
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.types import DYNAMIC, STRING, Type
from tfk8s_doctor.lang.values import (
    NULL,
    Null,
    Opaque,
    Origin,
    String,
    Unknown,
    Value,
    ValuePath,
    gaps,
    holds_sensitive,
    marked,
    origins_of,
)
from tfk8s_doctor.plan.attributes import attribute_value, names_of, subject_of
from tfk8s_doctor.plan.changes import Action, Change, change_of
from tfk8s_doctor.plan.instance import Instance, step_into
from tfk8s_doctor.plan.resource_types import ResourceType
from tfk8s_doctor.plan.saved import filled, planned_value, without_unset

# Cloud providers fill these in from their own settings, and often while they plan.
_FROM_THE_PROVIDER = (
    "project",
    "region",
    "zone",
    "tags_all",
    "effective_labels",
    "terraform_labels",
)
_WHY_UNKNOWN: dict[Action, str] = {
    "create": "is known only after apply",
    "update": "is known only after the update is applied",
    "replace": "is unknown again, since the resource is to be replaced",
    "maybe-replace": "is unknown again if this change replaces the resource",
}


class ResourceInstance(Instance):
    _deciding = False

    @cached_property
    def recorded(self) -> Recorded | None:
        return self.plan.prior.entries.get(self.address)

    @cached_property
    def saved(self) -> SavedChange | None:
        saved = self.plan.world.saved
        change = saved.changes.get(self.address) if saved else None
        return change if change and change.actions != ("delete",) else None

    @cached_property
    def resource_type(self) -> ResourceType:
        return self.plan.resource_type(self.type)

    @cached_property
    def change(self) -> Change:
        if self._deciding:  # only in a cycle, which evaluation reports
            return Change("no-op")
        self._deciding = True
        return change_of(self, self.resource_type, self.recorded)

    @property
    def action(self) -> Action:
        return self.change.action

    @property
    def is_new(self) -> bool:
        # Comparing a recorded resource with its state is slow, and cannot make it new.
        world = self.plan.world
        if self.recorded is not None and not (world.saved or world.has_applied(self.address)):
            return False
        return self.change.action == "create"

    @property
    def pending(self) -> bool | None:
        action = self.change.action
        return None if action == "import" else action != "no-op"

    @property
    def surely_pending(self) -> bool:
        return super().surely_pending and self.change.certain

    def argument(self, name: str, *path: str) -> Value:
        value = Instance.argument(self, name, *path)  # `super` is slow, and this is called most
        if self.plan.world.saved and self.saved and not isinstance(super().argument(name), Null):
            value = step_into(self._saved_arguments(name), *path)
        if type(value) is Null and (variable := self.resource_type.variable_for(name)):
            return String(text) if (text := self.plan.world.environment.get(variable)) else value
        return value

    def _saved_arguments(self, name: str) -> Value:
        if name not in self._filled:
            written, planned = super().argument(name), self._planned((name,))
            verbatim = name in self.resource_type.verbatim_arguments
            if planned is not None and not verbatim:
                planned = without_unset(planned)
            self._filled[name] = written if planned is None else filled(written, planned, verbatim)
            self.plan.secrets.remember(self._filled[name])
        return self._filled[name]

    @cached_property
    def _filled(self) -> dict[str, Value]:
        return {}

    def _planned(self, path: ValuePath) -> Value | None:
        def missing(at: ValuePath) -> Value:
            if self.plan.world.has_applied(self.address):
                return self._opaque(at, DYNAMIC, "is in the state")
            waits_for = (self.target,)
            reason = "is known only after apply"
            origin = Origin("resource", subject_of(self, at), reason, self.block.header, waits_for)
            return Unknown((origin,))

        return planned_value(self.saved, path, missing) if self.saved else None

    def attribute(self, name: str) -> Value:
        value = attribute_value(self, name, self._unset)
        if provider_schemas.knows(self.type):
            return value
        return marked(value, self.plan.world.catalog.sensitive(self.type, name))

    def _unset(self, path: ValuePath) -> Value:
        planned = self._planned(path)
        # Of an unknown value, we know more than the plan tells.
        if planned is not None and not gaps(planned):
            self.plan.secrets.remember(planned)
            return planned
        facts = provider_schemas.attribute(self.type, *names_of(path))
        if facts and facts.when_unset == "null":
            return Null(facts.type)
        if facts and facts.when_unset == "default" and facts.default is not None:
            return facts.default
        action = self.action
        if action in ("no-op", "import") or (action == "update" and self._survives_update(path)):
            return self._settled(path, facts.type if facts else DYNAMIC)
        if (value := self.resource_type.derived(self, str(path[0]), self._from_server)) is not None:
            return value
        if self.type == "terraform_data" and path == ("output",):
            given = self.argument("input")
            if isinstance(given, Null):
                return NULL
            return marked(self._unknown(path, given.type), holds_sensitive(given))
        if facts and facts.when_unset == "computed":
            return self._unknown(path, facts.type)
        unsure = facts.when_unset == "unsure" if facts else path[0] in _FROM_THE_PROVIDER
        if unsure or self.plan.world.catalog.planned(self.type, str(path[0])):
            return self._opaque(path, DYNAMIC, "may be worked out while Terraform plans")
        listed = self.plan.world.catalog.computed(self.type, str(path[0]))
        if listed is not None and len(path) == 1:
            return self._unknown(path, listed)
        return self._unknown(path, STRING if path == ("id",) else DYNAMIC, presumed=path != ("id",))

    def _from_server(self, path: ValuePath) -> Value:
        return self._unknown(path, DYNAMIC, presumed=True)

    def _survives_update(self, path: ValuePath) -> bool:
        if self.type == "terraform_data":
            return path != ("output",)
        facts = provider_schemas.attribute(self.type, *names_of(path))
        return facts is None or facts.stable_on_update is not False

    def _settled(self, path: ValuePath, known_type: Type) -> Value:
        """The value of an attribute that Terraform has while it plans."""
        world = self.plan.world
        current = self.action == "no-op" or path == ("id",)
        if self.recorded and current and not world.previous and not world.has_applied(self.address):
            stored = self.recorded.attribute(str(path[0]))
            if stored is not None:
                found = dig(stored, *path[1:])
                self.plan.secrets.remember(found)
                return found
        value = self.resource_type.derived(
            self, str(path[0]), lambda at: self._opaque(at, DYNAMIC, "is in the state")
        )
        if value is not None:
            return value
        if path == ("id",) and (identifier := self.resource_type.applied_id(self.argument)):
            return identifier
        if self.type == "terraform_data" and path == ("output",):
            given = self.argument("input")
            if not any(isinstance(gap, Unknown) for gap in gaps(given)):
                return given
        return self._opaque(path, known_type, "is in the state")

    def _opaque(self, path: ValuePath, known_type: Type, reason: str) -> Opaque:
        origin = Origin("resource", subject_of(self, path), reason, self.block.header)
        return Opaque((self.address, path), (origin,), known_type, not_null=path == ("id",))

    def _unknown(self, path: ValuePath, known_type: Type, presumed: bool = False) -> Unknown:
        certain = not self.conditions and self.action != "maybe-replace"
        origin = Origin(
            "resource",
            subject_of(self, path),
            _WHY_UNKNOWN[self.action],
            self.block.header,
            (self.target,),
            certain,
        )
        if self.plan.world.has_applied(self.address):
            # It changes in every plan, so another apply would not help: blame what drives that.
            arguments = gaps(*map(self.argument, self.argument_names))
            causes = origins_of(gap for gap in arguments if isinstance(gap, Unknown))
            return Unknown(causes or (origin._replace(waits_for=()),), known_type)
        return Unknown((origin,), known_type, presumed=presumed)
