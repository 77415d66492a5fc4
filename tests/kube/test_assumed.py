import subprocess
import sys

import pytest

from tfk8s_doctor.kube.builtin import (
    DEFAULT_VERSION,
    is_builtin_group,
    removed_in,
    replacement,
)
from tfk8s_doctor.kube.builtin.kinds import builtin_kinds
from tfk8s_doctor.kube.objects import NAMESPACE, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.views.assumed import AssumedCluster
from tfk8s_doctor.kube.views.cluster import Absent, CannotTell, ExistingObject, ServedKind
from tfk8s_doctor.model.errors import InputError


def gvk(text):
    return GroupVersionKind.of(*text.split())


@pytest.mark.parametrize(
    ("old", "release", "new"),
    [
        ("extensions/v1beta1 Deployment", "1.16", "apps/v1 Deployment"),
        ("extensions/v1beta1 Ingress", "1.22", "networking.k8s.io/v1 Ingress"),
        ("batch/v1beta1 CronJob", "1.25", "batch/v1 CronJob"),
        ("events.k8s.io/v1beta1 Event", "1.25", "events.k8s.io/v1 Event"),
        ("policy/v1beta1 PodSecurityPolicy", "1.25", None),
        (
            "autoscaling/v2beta2 HorizontalPodAutoscaler",
            "1.26",
            "autoscaling/v2 HorizontalPodAutoscaler",
        ),
        (
            "storage.k8s.io/v1beta1 CSIStorageCapacity",
            "1.27",
            "storage.k8s.io/v1 CSIStorageCapacity",
        ),
        ("apps/v1 Deployment", None, None),
        ("cert-manager.io/v1alpha2 Issuer", None, None),
    ],
)
def test_a_removed_version_has_its_release_and_replacement(old, release, new):
    assert removed_in(gvk(old)) == release
    assert replacement(gvk(old)) == (new and gvk(new))


def test_groups_of_crds_are_not_built_in():
    assert all(map(is_builtin_group, ("", "apps", "extensions", "networking.k8s.io")))
    assert not any(map(is_builtin_group, ("gateway.networking.k8s.io", "autoscaling.k8s.io")))


@pytest.mark.parametrize(
    ("version", "kind", "namespaced"),
    [
        (None, "v1 ConfigMap", True),
        (None, "rbac.authorization.k8s.io/v1 ClusterRole", False),
        ("1.24", "policy/v1beta1 PodDisruptionBudget", True),
        ("v1.21.3-gke.100", "batch/v1 CronJob", True),
        ("1.99", "apps/v1 Deployment", True),
    ],
)
def test_served(version, kind, namespaced):
    assert AssumedCluster(version).kind(gvk(kind)) == ServedKind(namespaced)


@pytest.mark.parametrize(
    ("version", "kind", "nearest"),
    [
        (None, "policy/v1beta1 PodDisruptionBudget", "policy/v1 PodDisruptionBudget"),
        ("1.20", "batch/v1 CronJob", "batch/v1beta1 CronJob"),
        (
            "1.32",
            "flowcontrol.apiserver.k8s.io/v1beta3 FlowSchema",
            "flowcontrol.apiserver.k8s.io/v1 FlowSchema",
        ),
        (None, "apps/v1 Deploymnet", "apps/v1 Deployment"),
        (None, "v1 configmap", "v1 ConfigMap"),
        (None, "v1 Deployment", "apps/v1 Deployment"),
        (None, "app/v1 Deployment", "apps/v1 Deployment"),
        (None, "core/v1 Secret", "v1 Secret"),
        (None, "apps/v2 Deployment", "apps/v1 Deployment"),
        (None, "apps/V1 Deployment", "apps/v1 Deployment"),
        (None, "apps/v1alpha1 Deployment", "apps/v1 Deployment"),
        (None, "v1 Certificate", None),
        (DEFAULT_VERSION, "networking.k8s.io/v1 Gateway", None),
    ],
)
def test_absent(version, kind, nearest):
    answer = AssumedCluster(version).kind(gvk(kind))
    assert isinstance(answer, Absent)
    assert answer.near[:1] == ((gvk(nearest),) if nearest else ())


@pytest.mark.parametrize(
    ("version", "kind"),
    [
        (None, "cert-manager.io/v1 Issuer"),
        (None, "serving.knative.dev/v1 Service"),
        (DEFAULT_VERSION, "gateway.networking.k8s.io/v1 Gateway"),
        (DEFAULT_VERSION, "admissionregistration.k8s.io/v1beta1 MutatingAdmissionPolicy"),
        (DEFAULT_VERSION, "certificates.k8s.io/v1beta1 ClusterTrustBundle"),
        (None, "admissionregistration.k8s.io/v1 MutatingAdmissionPolicy"),
        (None, "admissionregistration.k8s.io/v1 MutatingAdmissionPolicyBinding"),
        ("1.99", "scheduling.k8s.io/v1 Workload"),
    ],
)
def test_cannot_tell(version, kind):
    answer = AssumedCluster(version).kind(gvk(kind))
    assert isinstance(answer, CannotTell)
    assert not answer.asked


@pytest.mark.parametrize("version", ["", "latest", "2.0", "1.x", "1.9", "1.33\n1"])
def test_a_bad_version_is_an_input_error(version):
    with pytest.raises(InputError):
        AssumedCluster(version)


def test_only_what_every_cluster_has_exists():
    cluster = AssumedCluster()
    role = ObjectRef(gvk("rbac.authorization.k8s.io/v1 ClusterRole"), None, "cluster-admin")
    for ref in (ObjectRef(NAMESPACE, None, "kube-node-lease"), role):
        assert isinstance(cluster.object(ref), ExistingObject)
    assert cluster.object(ObjectRef(NAMESPACE, None, "shop")).asked is False


def test_a_schema_has_the_fields_of_its_release():
    def fields(version):
        schema = AssumedCluster(version).schema(gvk("v1 Pod"))
        return schema.definitions["io.k8s.api.core.v1.PodSpec"]["properties"]

    assert "hostnameOverride" in fields(None)
    assert "hostnameOverride" not in fields("1.33")


@pytest.mark.parametrize("version", ["1.17", "1.27", None])
def test_every_served_kind_has_a_whole_schema(version):
    cluster = AssumedCluster(version)
    served = [kind for kind in builtin_kinds() if isinstance(cluster.kind(kind), ServedKind)]
    assert len(served) > 50
    for kind in served:
        schema = cluster.schema(kind)
        assert isinstance(schema, KindSchema) and schema.structured, kind


def test_only_the_needed_groups_are_read():
    script = """
import sys
from tfk8s_doctor.kube.views.assumed import AssumedCluster, GroupVersionKind
sys.addaudithook(lambda event, arguments: event == "open" and print(arguments[0]))
AssumedCluster().schema(GroupVersionKind("rbac.authorization.k8s.io", "v1", "Role"))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    read = {line.rpartition("/")[2] for line in done.stdout.split() if line.endswith(".json")}
    assert read == {"kinds.json", "rbac.json", "apimachinery.json", "validation.json"}
