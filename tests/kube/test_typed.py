import pytest

from tfk8s_doctor.kube.providers import schemas as provider_schemas
from tfk8s_doctor.kube.providers.typed import TYPED_KINDS, typed_kind


@pytest.mark.parametrize(
    ("name", "kind", "replacement"),
    [
        ("namespace", "Namespace (v1)", None),
        ("daemonset", "DaemonSet (apps/v1)", None),
        ("ingress_v1", "Ingress (networking.k8s.io/v1)", None),
        ("ingress", "Ingress (extensions/v1beta1)", "kubernetes_ingress_v1"),
        ("cron_job", "CronJob (batch/v1beta1)", "kubernetes_cron_job_v1"),
        ("horizontal_pod_autoscaler", "HorizontalPodAutoscaler (autoscaling/v1)", None),
        ("pod_security_policy", "PodSecurityPolicy (policy/v1beta1)", None),
    ],
)
def test_the_api_that_the_provider_calls(name, kind, replacement):
    found = typed_kind(f"kubernetes_{name}")
    assert (str(found.gvk), found.replacement) == (kind, replacement)


def test_a_metric_moves_the_old_autoscaler_to_a_removed_api():
    found = typed_kind("kubernetes_horizontal_pod_autoscaler", ["scale_target_ref", "metric"])
    assert found.gvk.version == "v2beta2"
    assert found.replacement == "kubernetes_horizontal_pod_autoscaler_v2"


@pytest.mark.parametrize(
    "name", ["labels", "secret_v1_data", "default_service_account", "token_request_v1", "manifest"]
)
def test_resources_that_create_no_fixed_kind(name):
    assert provider_schemas.knows(f"kubernetes_{name}")
    assert typed_kind(f"kubernetes_{name}") is None


def test_scopes_agree_with_the_providers_schema():
    for name, found in TYPED_KINDS.items():
        namespace = provider_schemas.attribute(name, "metadata", "namespace")
        assert provider_schemas.knows(name)
        assert found.namespaced == (namespace is not None and namespace.default is not None), name
