"""Kubernetes objects and Helm releases: those that the files declare, and those in the state."""

from __future__ import annotations

from dataclasses import field
from functools import cached_property

from tfk8s_doctor.inventory.appliers.applier import Applier
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.objects.config import ObjectConfig, ObjectOrigin
from tfk8s_doctor.kube.builtin import is_builtin_group
from tfk8s_doctor.kube.objects import HELM_RELEASE, GroupVersionKind
from tfk8s_doctor.kube.validation.apply_method import ApplyMethod
from tfk8s_doctor.lang.values import NULL, Null, Opaque, String, Unknown, Value
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.changes import Change
from tfk8s_doctor.plan.lifecycle import ignored_paths
from tfk8s_doctor.plan.resources import ResourceInstance


def shown(value: Value) -> str:
    """A name, for a message."""
    if value.sensitive:
        return "(sensitive)"
    if isinstance(value, String):
        return f'"{value.text}"'
    if isinstance(value, (Opaque, Unknown)) and value.origins:
        return f"named by {value.origins[0].subject}"
    return "(unnamed)"


@fast_dataclass(frozen=False, eq=False)
class KubeObject:
    resource: ResourceInstance  # which may create many
    applier: Applier
    provider: Provider
    config: ObjectConfig
    origin: ObjectOrigin = field(default_factory=ObjectOrigin)
    rendered_before: ObjectConfig | None = None  # for a chart's object, where we can tell

    def __post_init__(self) -> None:
        self.gvk: GroupVersionKind | None = self.config.gvk
        self.address: Address = self.resource.address

    @cached_property
    def before(self) -> ObjectConfig | None:
        """The object as it was last applied."""
        if self.origin.source != "block":
            return self.rendered_before
        recorded = self.resource.change.before
        return self.applier.read(recorded) if recorded else None

    @cached_property
    def planned(self) -> ObjectConfig:
        """The object as it will be applied, once `ignore_changes` is honoured."""
        resource = self.resource
        is_held_back = resource.recorded and ignored_paths(resource.block)
        after = resource.change.after if is_held_back and self.origin.source == "block" else None
        return self.applier.read(after) if after else self.config

    @cached_property
    def body(self) -> Value:
        """All of the object as it will be applied, that of a typed resource included."""
        if self.applier.has_body or self.origin.source != "block":
            return self.planned.body
        return self.applier.body(self.resource.change.after or self.resource.argument)

    @cached_property
    def body_before(self) -> Value:
        if self.applier.has_body or self.origin.source != "block":
            return self.before.body if self.before else NULL
        recorded = self.resource.change.before
        return self.applier.body(recorded) if recorded else NULL

    @cached_property
    def apply_method(self) -> ApplyMethod:
        return self.applier.apply_method(self.resource.argument)

    @property
    def needs_schema(self) -> bool:
        """From its cluster. What the server validates in a built-in kind is shipped."""
        if self.gvk is None or self.gvk == HELM_RELEASE:
            return False
        return self.applier.plans_with_cluster or not is_builtin_group(self.gvk.group)

    @property
    def is_rendered(self) -> bool:
        """Whether Helm made it from a chart. It then has a body."""
        return self.origin.source == "chart" and not isinstance(self.config.body, Null)

    @property
    def is_templated(self) -> bool:
        """Whether it is a chart's object that its release owns."""
        return self.is_rendered and not self.origin.is_outside_release

    @property
    def is_passed_over(self) -> bool:
        """Whether Helm leaves it out: a hook of the other event, or crds/ in an upgrade."""
        is_install = self.resource.is_new or self.resource.action == "replace"
        event = "-install" if is_install else "-upgrade"
        if self.origin.hooks:
            return not any(hook.endswith(event) for hook in self.origin.hooks)
        return self.origin.in_crds_folder and not is_install

    @property
    def takes_over(self) -> bool:
        """Whether it may accept an object that exists."""
        return self.origin.source != "block" or self.applier.takes_over(self.resource.argument)

    @property
    def title(self) -> str:
        """'the Issuer "letsencrypt"', 'the release "web"'"""
        kind = "release" if self.gvk == HELM_RELEASE else self.gvk.kind if self.gvk else "object"
        return f"the {kind} {shown(self.config.name)}"

    def span_of(self, value: Value) -> Span:
        """Where the block sets a value, or else the argument through which it comes."""
        if value.span and self.resource.block.span.contains(value.span):
            return value.span
        return self.resource.span_of(
            "chart" if self.is_rendered else self.applier.defining_argument
        )


@fast_dataclass(frozen=False, eq=False)
class PriorObject:
    """An object in the state, or in the base revision."""

    address: Address  # once `moved` blocks have been followed
    applier: Applier
    config: ObjectConfig
    provider_alias: str | None  # None where that is not recorded
    removal: Change | None  # a delete or a forget, if its resource is gone from the files

    @property
    def family(self) -> str:
        return self.address.resource_type.partition("_")[0]

    @property
    def is_deleted(self) -> bool | None:
        """Whether the object goes with its resource. None where we cannot tell."""
        if self.removal is None or self.removal.before is None:
            return False
        return self.removal.action == "delete" and self.applier.deletes(self.removal.before)
