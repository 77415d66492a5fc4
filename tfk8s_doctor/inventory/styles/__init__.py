"""The ways in which Terraform applies Kubernetes objects: a class for each."""

from functools import cache

from tfk8s_doctor.inventory.styles.helm import HelmStyle
from tfk8s_doctor.inventory.styles.kubectl import KubectlStyle
from tfk8s_doctor.inventory.styles.manifest import ManifestStyle
from tfk8s_doctor.inventory.styles.style import Style
from tfk8s_doctor.inventory.styles.typed import TypedStyle
from tfk8s_doctor.kube.typed import TYPED_KINDS
from tfk8s_doctor.plan.resource_types import ResourceType

_STYLES: dict[str, type[Style]] = {
    "kubernetes_manifest": ManifestStyle,
    "kubectl_manifest": KubectlStyle,
    "helm_release": HelmStyle,
    **dict.fromkeys(TYPED_KINDS, TypedStyle),
}


@cache
def style_of(resource_type: str) -> Style | None:
    """None for a resource that creates no object."""
    return _STYLES[resource_type](resource_type) if resource_type in _STYLES else None


def resource_type_of(name: str) -> ResourceType:
    return style_of(name) or ResourceType(name)
