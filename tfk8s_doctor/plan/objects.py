"""A resource instance that creates a Kubernetes object or a Helm release."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.lang.values import Opaque, String, Unknown, Value
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.meaning import Flavour, Meaning
from tfk8s_doctor.plan.providers import Provider
from tfk8s_doctor.plan.resources import ResourceInstance

_DEFINING_ARGUMENTS: dict[Flavour, str] = {
    "manifest": "manifest",
    "kubectl": "yaml_body",
    "typed": "metadata",
    "helm": "name",
}


def shown(value: Value) -> str:
    """A name, for a message."""
    if value.sensitive:
        return "(sensitive)"
    if isinstance(value, String):
        return f'"{value.text}"'
    if isinstance(value, (Opaque, Unknown)) and value.origins:
        return f"named by {value.origins[0].subject}"
    return "(unnamed)"


@dataclass(eq=False)
class KubeObject:
    resource: ResourceInstance
    flavour: Flavour
    provider: Provider
    meaning: Meaning

    @property
    def gvk(self) -> GroupVersionKind | None:
        return self.meaning.gvk

    @cached_property
    def address(self) -> str:
        return str(self.resource.address)

    @property
    def argument_name(self) -> str:
        return _DEFINING_ARGUMENTS[self.flavour]

    @property
    def title(self) -> str:
        """'the Issuer "letsencrypt"', 'the release "web"'"""
        kind = "release" if self.flavour == "helm" else self.gvk.kind if self.gvk else "object"
        return f"the {kind} {shown(self.meaning.name)}"

    def span_of(self, value: Value) -> Span:
        """Where the block sets a value, or else the argument through which it comes."""
        if value.span and self.resource.block.span.contains(value.span):
            return value.span
        return self.resource.span_of(self.argument_name)
