"""The object that each typed resource of hashicorp/kubernetes creates."""

from __future__ import annotations

from collections.abc import Collection

from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.model.fast_dataclass import fast_dataclass


@fast_dataclass
class TypedKind:
    gvk: GroupVersionKind
    namespaced: bool
    replacement: str | None = None  # the resource type to use once this API version is removed


_ADMISSION = "admissionregistration.k8s.io/v1"
_RBAC = "rbac.authorization.k8s.io/v1"

# Each exists with and without "_v1", and both call the same API.
_PAIRED = {
    "api_service": ("apiregistration.k8s.io/v1", "APIService", False),
    "cluster_role": (_RBAC, "ClusterRole", False),
    "cluster_role_binding": (_RBAC, "ClusterRoleBinding", False),
    "config_map": ("v1", "ConfigMap", True),
    "deployment": ("apps/v1", "Deployment", True),
    "endpoints": ("v1", "Endpoints", True),
    "horizontal_pod_autoscaler": ("autoscaling/v1", "HorizontalPodAutoscaler", True),
    "ingress_class": ("networking.k8s.io/v1", "IngressClass", False),
    "job": ("batch/v1", "Job", True),
    "limit_range": ("v1", "LimitRange", True),
    # The unsuffixed webhook types fall back on v1beta1 only where the server lacks v1.
    "mutating_webhook_configuration": (_ADMISSION, "MutatingWebhookConfiguration", False),
    "namespace": ("v1", "Namespace", False),
    "network_policy": ("networking.k8s.io/v1", "NetworkPolicy", True),
    "persistent_volume": ("v1", "PersistentVolume", False),
    "persistent_volume_claim": ("v1", "PersistentVolumeClaim", True),
    "pod": ("v1", "Pod", True),
    "priority_class": ("scheduling.k8s.io/v1", "PriorityClass", False),
    "replication_controller": ("v1", "ReplicationController", True),
    "resource_quota": ("v1", "ResourceQuota", True),
    "role": (_RBAC, "Role", True),
    "role_binding": (_RBAC, "RoleBinding", True),
    "secret": ("v1", "Secret", True),
    "service": ("v1", "Service", True),
    "service_account": ("v1", "ServiceAccount", True),
    "stateful_set": ("apps/v1", "StatefulSet", True),
    "storage_class": ("storage.k8s.io/v1", "StorageClass", False),
    "validating_webhook_configuration": (_ADMISSION, "ValidatingWebhookConfiguration", False),
}
_SINGLE = {
    "certificate_signing_request_v1": (
        "certificates.k8s.io/v1",
        "CertificateSigningRequest",
        False,
    ),
    "cron_job_v1": ("batch/v1", "CronJob", True),
    "csi_driver_v1": ("storage.k8s.io/v1", "CSIDriver", False),
    "daemon_set_v1": ("apps/v1", "DaemonSet", True),
    "daemonset": ("apps/v1", "DaemonSet", True),
    "endpoint_slice_v1": ("discovery.k8s.io/v1", "EndpointSlice", True),
    "horizontal_pod_autoscaler_v2": ("autoscaling/v2", "HorizontalPodAutoscaler", True),
    "ingress_v1": ("networking.k8s.io/v1", "Ingress", True),
    "pod_disruption_budget_v1": ("policy/v1", "PodDisruptionBudget", True),
    "pod_security_policy": ("policy/v1beta1", "PodSecurityPolicy", False),
    "pod_security_policy_v1beta1": ("policy/v1beta1", "PodSecurityPolicy", False),
    "runtime_class_v1": ("node.k8s.io/v1", "RuntimeClass", False),
    "validating_admission_policy_v1": (_ADMISSION, "ValidatingAdmissionPolicy", False),
}
# The API version that each still calls, and its successor.
_BETA = {
    "certificate_signing_request": (
        "certificates.k8s.io/v1beta1",
        "certificate_signing_request_v1",
    ),
    "cron_job": ("batch/v1beta1", "cron_job_v1"),
    "csi_driver": ("storage.k8s.io/v1beta1", "csi_driver_v1"),
    "horizontal_pod_autoscaler_v2beta2": ("autoscaling/v2beta2", "horizontal_pod_autoscaler_v2"),
    "ingress": ("extensions/v1beta1", "ingress_v1"),
    "pod_disruption_budget": ("policy/v1beta1", "pod_disruption_budget_v1"),
}


def _table() -> dict[str, TypedKind]:
    rows = _PAIRED | {f"{name}_v1": row for name, row in _PAIRED.items()} | _SINGLE
    table = {
        f"kubernetes_{name}": TypedKind(GroupVersionKind.of(api_version, kind), namespaced)
        for name, (api_version, kind, namespaced) in rows.items()
    }
    for name, (api_version, successor) in _BETA.items():
        _, kind, namespaced = rows[successor]
        gvk = GroupVersionKind.of(api_version, kind)
        table[f"kubernetes_{name}"] = TypedKind(gvk, namespaced, f"kubernetes_{successor}")
    return table


TYPED_KINDS = _table()


def typed_kind(resource_type: str, spec_blocks: Collection[str] = ()) -> TypedKind | None:
    """None for any other type, and for those that only patch or adopt an object.

    `spec_blocks` names the blocks inside `spec`: they decide which API one autoscaler type calls.
    """
    if resource_type == "kubernetes_horizontal_pod_autoscaler" and (
        "metric" in spec_blocks or "behavior" in spec_blocks
    ):
        resource_type += "_v2beta2"
    return TYPED_KINDS.get(resource_type)
