import pytest

from tests.builders import Cluster, findings_of, namespace
from tests.charts import body, chart, local_release
from tests.teardowns import teardown
from tests.workloads import (
    applied,
    claim,
    hook,
    mounting,
    of_rule,
    reading,
    secret,
    service,
    webhook,
    workload,
)
from tfk8s_doctor.kube.views.health import DeadBackend, Health
from tfk8s_doctor.kube.views.impact import ChangeImpact

RULE = "deletion-blocked"


def found(folder, text, files=None):
    return of_rule(RULE, teardown(folder, text, files))


def test_a_claim_that_is_waited_for_must_not_go_before_its_pods(tmp_path):
    web = applied("web", workload(pod=mounting()))
    waiting = applied("data", claim(), "web", rest="wait = true")
    assert found(tmp_path, web + waiting) == [("error", "data")]
    assert found(tmp_path, web + applied("data", claim(), "web")) == []
    assert found(tmp_path, web + applied("data", claim(), rest="wait = true")) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (local_release() + applied("db", secret(), "helm_release.app"), [("error", "app")]),
        (local_release() + applied("db", secret()), [("warning", "app")]),
        (local_release(rest="depends_on = [kubectl_manifest.db]") + applied("db", secret()), []),
        (local_release(rest="disable_webhooks = true") + applied("db", secret()), []),
    ],
)
def test_a_delete_hook_needs_its_secret(tmp_path, text, expected):
    job = workload(kind="Job", pod=reading(), annotations=hook("pre-delete"))
    assert found(tmp_path, text, chart(job)) == expected


@pytest.mark.parametrize(("annotations", "count"), [(hook("post-install"), 1), (None, 0)])
def test_a_webhook_that_is_a_hook_outlives_its_pods(tmp_path, annotations, count):
    files = chart(workload("gate"), service("gate"), webhook("configmaps", "DELETE", annotations))
    text = applied("settings", body()) + local_release(
        rest="depends_on = [kubectl_manifest.settings]"
    )
    assert found(tmp_path, text, files) == [("error", "settings")] * count


def test_a_namespace_goes_before_the_nodes_of_its_own_cluster(tmp_path):
    cloud = """
resource "aws_eks_cluster" "own" {}
resource "aws_eks_cluster" "other" {}
resource "aws_eks_node_group" "nodes" {
  cluster_name = aws_eks_cluster.own.name
}
provider "kubernetes" {
  host = aws_eks_cluster.@.endpoint
}
"""
    own = cloud.replace("@", "own")
    assert found(tmp_path, own + namespace()) == [("warning", "shop")]
    assert found(tmp_path, own + namespace(meta="depends_on = [aws_eks_node_group.nodes]")) == []
    assert found(tmp_path, cloud.replace("@", "other") + namespace()) == []


def test_a_dead_api_holds_every_namespace(tmp_path):
    dead = DeadBackend("v1beta1.metrics.k8s.io", "kube-system", "metrics-server", True)
    cluster = Cluster(impact=ChangeImpact(health=Health(api_services=(dead,))))
    findings = findings_of(
        tmp_path, namespace(), cluster=cluster, destroying=True, all_applied=True
    )
    assert of_rule(RULE, findings) == [("error", "shop")]
