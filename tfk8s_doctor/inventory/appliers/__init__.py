"""The ways in which Terraform applies Kubernetes objects: a class for each."""

from functools import lru_cache

from tfk8s_doctor.inventory.appliers.applier import Applier
from tfk8s_doctor.inventory.appliers.helm import HelmApplier
from tfk8s_doctor.inventory.appliers.kubectl import KubectlApplier
from tfk8s_doctor.inventory.appliers.manifest import ManifestApplier
from tfk8s_doctor.inventory.appliers.typed import TypedApplier
from tfk8s_doctor.kube.providers.typed import TYPED_KINDS
from tfk8s_doctor.plan.resource_types import ResourceType

_APPLIERS: dict[str, type[Applier]] = {
    "kubernetes_manifest": ManifestApplier,
    "kubectl_manifest": KubectlApplier,
    "helm_release": HelmApplier,
    **dict.fromkeys(TYPED_KINDS, TypedApplier),
}


@lru_cache(maxsize=4096)
def applier_of(resource_type: str) -> Applier | None:
    """None for a resource that creates no object."""
    return _APPLIERS[resource_type](resource_type) if resource_type in _APPLIERS else None


def resource_type_of(name: str) -> ResourceType:
    return applier_of(name) or ResourceType(name)
