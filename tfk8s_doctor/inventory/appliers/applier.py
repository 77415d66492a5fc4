"""How a resource type applies, replaces and deletes its objects."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Literal

from tfk8s_doctor.hcl.syntax import Body, Expression
from tfk8s_doctor.inventory.objects.config import ObjectConfig, ObjectOrigin
from tfk8s_doctor.inventory.releases.releases import ReleaseContents, Releases
from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.validation.apply_method import ApplyMethod
from tfk8s_doctor.kube.validation.field import Refusal
from tfk8s_doctor.kube.views.cluster import ExistingObject
from tfk8s_doctor.lang.values import NULL, Map, String, Value, gaps
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Phase
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.differences import differs
from tfk8s_doctor.plan.instance import Arguments, Instance
from tfk8s_doctor.plan.resource_types import ResourceType


@fast_dataclass
class ImportedObject:
    """A parsed import ID. For a namespaced kind, no namespace means "default"."""

    api_version: str | None
    kind: str | None
    namespace: str | None
    name: str

    @classmethod
    def of_identity(cls, identity: Value) -> ImportedObject | None:
        """From the `identity` of an import block. None unless all of it can be seen."""
        if not isinstance(identity, Map) or gaps(identity):
            return None
        given = {key: v.text for key, v in identity.entries.items() if isinstance(v, String)}
        if not (name := given.get("name") or given.get("release_name")):
            return None
        return cls(given.get("api_version"), given.get("kind"), given.get("namespace"), name)

    def names(self, ref: ObjectRef) -> bool:
        """Whether this is that object. Every version of a group serves the same objects."""
        group = GroupVersionKind.of(self.api_version or ref.gvk.api_version, "").group
        return (
            (group, self.name) == (ref.gvk.group, ref.name)
            and self.kind in (None, ref.gvk.kind)
            and ref.namespace in (None, self.namespace or "default")
        )


class ImportObstacle(NamedTuple):
    """Why an import into a block would fail, or destroy the object."""

    span: Span
    phase: Phase
    problem: str
    advice: str
    says: str
    doubts: tuple[str, ...] = ()


class Applier(ResourceType, ABC):
    defining_argument: str  # where a finding points, for want of a better place
    needed_arguments: tuple[str, ...]  # an error in one of these is an error of the object
    already_exists: str  # what Terraform prints if the object is there
    has_body = False  # it takes a whole object, of any kind
    is_release = False  # it stands for a release, which is no Kubernetes kind
    plans_with_cluster = False  # it asks the cluster for its kind's schema while it plans
    reads_at_apply = False  # its provider looks at the object only during the apply
    namespaced: bool | None = None  # where the type decides that
    successor: str | None = None  # the type to use once this one's API version is removed

    @abstractmethod
    def read(self, argument: Arguments) -> ObjectConfig:
        """The object that the resource stands for."""

    @abstractmethod
    def expression_of(self, body: Body, field: Literal["name", "namespace"]) -> Expression | None:
        """Where the block spells that out, if it does."""

    def body(self, argument: Arguments) -> Value:
        """The whole object, where `read` leaves that out since it costs much."""
        return NULL

    def apply_method(self, argument: Arguments) -> ApplyMethod:
        return ApplyMethod()

    def checks_at_plan(self, refusal: Refusal, written: list[Value]) -> bool:
        """Whether the provider refuses that itself, before the server can."""
        return False

    def chart(self, argument: Arguments, releases: Releases) -> ReleaseContents | None:
        return None

    def further_objects(
        self, resource: Instance, releases: Releases
    ) -> Iterator[tuple[ObjectConfig, ObjectOrigin]]:
        """Those that it creates beside its own."""
        return iter(())

    def is_renamed(self, before: Arguments, after: Arguments) -> bool:
        """Whether it now stands for another object, or for another version of it."""
        old, new = self.read(before), self.read(after)
        if old.gvk and new.gvk and old.gvk != new.gvk and self.has_body:
            return True
        pairs = ((old.name, new.name), (old.namespace, new.namespace))
        return any(differs(now, was, exact=True, whole=False) for was, now in pairs)

    def takes_over(self, argument: Arguments) -> bool:
        """Whether it may adopt an object that exists, where the others fail."""
        return False

    def adopts(self, argument: Arguments, origin: ObjectOrigin) -> bool | None:
        """Whether the block asks to take this object over, so that doing so is no surprise."""
        return False

    def may_reuse(self, existing: ExistingObject, argument: Arguments) -> bool:
        """Whether what is left of this object may be no obstacle to creating it."""
        return False

    def deletes(self, argument: Arguments) -> bool | None:
        """Whether the object goes when the resource is destroyed."""
        return True

    def field_manager(self, argument: Arguments) -> str | None:
        """The name under which it applies on the server's side, if conflicts then stop it."""
        return None

    def refuses_move_from(self, other: Applier | None) -> bool:
        """Whether every version of its provider refuses a `moved` block from another type."""
        return False

    def import_obstacle(
        self, resource: Instance, made_by: Applier | None = None
    ) -> ImportObstacle | None:
        return None

    def import_id(self, ref: ObjectRef) -> str | None:
        """None if it has no importer, or the name holds the ID's own separators."""
        parsed = self.parse_import_id(text := self._import_id(ref))
        return text if parsed and parsed.names(ref) else None

    def _import_id(self, ref: ObjectRef) -> str:
        return f"{ref.namespace or 'default'}/{ref.name}" if self.namespaced else ref.name

    def parse_import_id(self, text: str) -> ImportedObject | None:
        """None if the ID can name no object."""
        parts = text.split("/")
        if len(parts) != (2 if self.namespaced else 1) or not all(parts):
            return None
        return ImportedObject(None, None, parts[0] if self.namespaced else None, parts[-1])
