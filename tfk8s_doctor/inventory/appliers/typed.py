"""The typed resources of hashicorp/kubernetes, each of which makes one kind."""

from __future__ import annotations

from typing import Literal

from tfk8s_doctor.hcl.syntax import Body, Expression
from tfk8s_doctor.inventory.appliers.applier import Applier, ImportObstacle
from tfk8s_doctor.inventory.objects.config import ObjectConfig, or_default
from tfk8s_doctor.kube.objects import NAMESPACE, SECRET, ObjectRef
from tfk8s_doctor.kube.providers import replacements
from tfk8s_doctor.kube.providers.typed import TYPED_KINDS, typed_kind
from tfk8s_doctor.kube.providers.typed_bodies import provider_refuses, typed_body
from tfk8s_doctor.kube.updates.immutable import size_of
from tfk8s_doctor.kube.validation.apply_method import ApplyMethod
from tfk8s_doctor.kube.validation.field import Refusal
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Null, Seq, Value, ValuePath
from tfk8s_doctor.plan.instance import Arguments, Instance, step_into, switch
from tfk8s_doctor.plan.lifecycle import ignored_paths

_WITHOUT_IMPORTER = ("kubernetes_endpoint_slice_v1",)


class TypedApplier(Applier):
    defining_argument = "metadata"
    needed_arguments = ("metadata",)
    already_exists = "already exists"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._kind = TYPED_KINDS[name]
        self.namespaced = self._kind.namespaced
        self._method = ApplyMethod(converts=True, drops_nulls=True, needs_namespace=self.namespaced)
        self.successor = self._kind.replacement

    def read(self, argument: Arguments) -> ObjectConfig:
        kind = self._kind
        if "autoscaler" in self.name:  # its blocks decide which API it calls
            blocks = ("metric", "behavior")
            given = [name for name in blocks if argument("spec", name) not in (NULL, Seq(()))]
            kind = typed_kind(self.name, given) or kind
        namespace = or_default(argument("metadata", "namespace")) if kind.namespaced else NULL
        return ObjectConfig(kind.gvk, argument("metadata", "name"), namespace)

    def body(self, argument: Arguments) -> Value:
        is_mapped = self.read(argument).gvk == self._kind.gvk
        return typed_body(self.name, argument) if is_mapped else NULL

    def apply_method(self, argument: Arguments) -> ApplyMethod:
        return self._method

    def checks_at_plan(self, refusal: Refusal, written: list[Value]) -> bool:
        return provider_refuses(self.name, refusal, written)

    def expression_of(self, body: Body, field: Literal["name", "namespace"]) -> Expression | None:
        return next((block.body.expression(field) for block in body.blocks_of("metadata")), None)

    def replaces(self, path: ValuePath, before: Arguments, after: Arguments) -> bool | None:
        if path[0] == "metadata":
            names_it = path[2:] in ((), ("name",), ("namespace",), ("generate_name",))
            return names_it and ("generate_name" in path or self.is_renamed(before, after))
        name, kind = str(path[0]), self._kind.gvk.kind
        old, new = (dig(argument(name), *path[1:]) for argument in (before, after))
        # For these the provider looks at the values.
        if kind in ("ConfigMap", "Secret") and name in ("data", "binary_data", "immutable"):
            return switch(before("immutable"))
        if kind == "PersistentVolumeClaim" and path[-2:] == ("requests", "storage"):
            was, now = size_of(old), size_of(new)
            return None if was is None or now is None else now < was
        return replacements.replaces(self.name, path, old, new)

    def applied_id(self, argument: Arguments) -> Value | None:
        name = argument("metadata", "name")
        return name if self._kind.gvk == NAMESPACE and not isinstance(name, Null) else None

    def refuses_move_from(self, other: Applier | None) -> bool:
        return isinstance(other, TypedApplier)

    def import_obstacle(
        self, resource: Instance, made_by: Applier | None = None
    ) -> ImportObstacle | None:
        if self._kind.gvk == SECRET:
            return _of_secret(resource)
        if self._kind.gvk.kind != "StatefulSet" or isinstance(made_by, TypedApplier):
            return None
        claims = resource.argument("spec", "volume_claim_template")
        ignored = ignored_paths(resource.block)
        for at, claim in enumerate(claims.items if isinstance(claims, Seq) else ()):
            path = ("spec", 0, "volume_claim_template", at, "metadata", 0, "namespace")
            is_ignored = any(path[: len(one)] == one for one in ignored)
            if step_into(claim, "metadata", "namespace") == NULL and not is_ignored:
                return ImportObstacle(
                    resource.span_of("spec"),
                    "apply",
                    'The provider gives a claim template the namespace "default", and replaces a'
                    " StatefulSet whose template has none.",
                    "Give each volume_claim_template the metadata.namespace that it has in the"
                    ' cluster, which is "" if it was made from YAML.',
                    f"{resource.address} must be replaced",
                    ("a typed resource may have made it",),
                )
        return None

    def import_id(self, ref: ObjectRef) -> str | None:
        return None if self.name in _WITHOUT_IMPORTER else super().import_id(ref)


def _of_secret(resource: Instance) -> ImportObstacle | None:
    """The provider's importer reads every key into `data`."""
    for name in ("data_wo", "binary_data_wo"):
        if resource.argument(name) != NULL:
            return ImportObstacle(
                resource.span_of(name),
                "apply",
                "An import copies its write-only data into the state.",
                "Delete the Secret, and let Terraform create it.",
                "",
                ("the apply itself succeeds",),
            )
    may_be_immutable = switch(resource.argument("immutable")) is not False
    if resource.argument("binary_data") != NULL and may_be_immutable:
        return ImportObstacle(
            resource.span_of("binary_data"),
            "apply",
            "An import reads binary_data as data, and so replaces an immutable Secret.",
            "Delete the Secret when its pods can do without it, and let Terraform create it.",
            f"{resource.address} must be replaced",
            ("replacing it may do no harm",),
        )
    return None
