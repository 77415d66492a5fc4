"""`kubernetes_manifest`: one object of any kind, planned against the cluster's schema."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from tfk8s_doctor.hcl.syntax import Body, Expression
from tfk8s_doctor.hcl.walk import entry_of
from tfk8s_doctor.inventory.appliers.applier import Applier, ImportedObject, ImportObstacle
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.kube.objects import ObjectRef
from tfk8s_doctor.kube.validation.apply_method import ApplyMethod
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Null, Opaque, Origin, Seq, String, Value, ValuePath
from tfk8s_doctor.plan.attributes import subject_of
from tfk8s_doctor.plan.instance import Arguments, Instance, switch
from tfk8s_doctor.plan.lifecycle import ignored_paths

_MANIFEST_KEYS = {"apiVersion", "kind", "namespace", "name"}
_BY_DEFAULT = ApplyMethod(
    converts=True, drops_nulls=True, server_side=True, merges=True, manager="Terraform"
)
_NAMING_PATHS = (
    *((), ("apiVersion",), ("kind",), ("metadata",)),
    *(("metadata", "name"), ("metadata", "namespace")),
)


class ManifestApplier(Applier):
    defining_argument = "manifest"
    needed_arguments = verbatim_arguments = ("manifest",)
    already_exists = "Cannot create resource that already exists"
    has_body = plans_with_cluster = True

    def read(self, argument: Arguments) -> ObjectConfig:
        if isinstance(manifest := argument("manifest"), Null):
            # After `terraform import`, only `object` tells which it is. That is not what was sent.
            return ObjectConfig.of(argument("object"))._replace(body=manifest)
        return ObjectConfig.of(manifest)

    def expression_of(self, body: Body, field: Literal["name", "namespace"]) -> Expression | None:
        return entry_of(entry_of(body.expression("manifest"), "metadata"), field)

    def replaces(self, path: ValuePath, before: Arguments, after: Arguments) -> bool | None:
        if path[0] != "manifest":
            return super().replaces(path, before, after)
        return path[1:] in _NAMING_PATHS and self.is_renamed(before, after)

    def derived(
        self, resource: Instance, name: str, computed: Callable[[ValuePath], Value]
    ) -> Value | None:
        if name != "object":
            return None
        return _object(resource, resource.argument("manifest"), ("object",), computed)

    def field_manager(self, argument: Arguments) -> str | None:
        if isinstance(argument("field_manager"), Null):
            return _BY_DEFAULT.manager
        forces = switch(argument("field_manager", "force_conflicts")) is not False
        return None if forces else self.apply_method(argument).manager

    def apply_method(self, argument: Arguments) -> ApplyMethod:
        name = argument("field_manager", "name")
        return _BY_DEFAULT._replace(manager=name.text) if isinstance(name, String) else _BY_DEFAULT

    def refuses_move_from(self, other: Applier | None) -> bool:
        return True

    def import_obstacle(
        self, resource: Instance, made_by: Applier | None = None
    ) -> ImportObstacle | None:
        if not {(), ("manifest",)} & set(ignored_paths(resource.block)):
            return None
        return ImportObstacle(
            next(iter(resource.block.body.blocks_of("lifecycle"))).header,
            "plan",
            "An import leaves manifest null, and ignore_changes keeps it so.",
            "Take manifest out of ignore_changes until the import is applied.",
            'no matches for kind "" in group ""',
        )

    def _import_id(self, ref: ObjectRef) -> str:
        scope = f"namespace={ref.namespace}," if ref.namespace else ""
        return f"apiVersion={ref.gvk.api_version},kind={ref.gvk.kind},{scope}name={ref.name}"

    def parse_import_id(self, text: str) -> ImportedObject | None:
        pairs = [part.split("=") for part in text.split(",")]
        if len(pairs) > 4 or any(len(pair) != 2 or pair[0] not in _MANIFEST_KEYS for pair in pairs):
            return None
        fields = {pair[0]: pair[1] for pair in pairs}
        if not all(fields.get(key) for key in ("apiVersion", "kind", "name")):
            return None
        namespace = fields.get("namespace") or None
        return ImportedObject(fields["apiVersion"], fields["kind"], namespace, fields["name"])


def _object(
    resource: Instance, given: Value, path: ValuePath, computed: Callable[[ValuePath], Value]
) -> Value:
    """What the manifest sets is planned as it is, and the server fills in the rest."""
    by_default = path in (("object", "metadata", "labels"), ("object", "metadata", "annotations"))
    if isinstance(given, Null) or (by_default and "computed_fields" not in resource.argument_names):
        return computed(path)
    if isinstance(given, Seq):
        items = (_object(resource, v, (*path, at), computed) for at, v in enumerate(given.items))
        return Seq(tuple(items), kind_certain=False, sensitive=given.sensitive)
    if not isinstance(given, Map):
        return given

    def member(name: str) -> Value:
        return _object(resource, dig(given, name), (*path, name), computed)

    origin = Origin("other", subject_of(resource, path), "is used as a whole")
    return Opaque((resource.address, path), (origin,), not_null=True, member=member)
