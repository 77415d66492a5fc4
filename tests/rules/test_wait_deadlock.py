import pytest

from tests.builders import Cluster, findings_of
from tests.charts import body, chart, local_release, rendered_findings
from tests.workloads import (
    applied,
    awaited,
    claim,
    hook,
    mounting,
    of_rule,
    pod_spec,
    reading,
    secret,
    service,
    webhook,
    workload,
)

RULE = "wait-deadlock"
WEB = workload(pod=reading())
LATE = applied("db", secret(), "web")


def found(folder, text, **world):
    return of_rule(RULE, findings_of(folder, text, **world))


def in_chart(folder, *objects, rest=""):
    findings = rendered_findings(folder, local_release(rest=rest), files=chart(*objects))
    return of_rule(RULE, findings)


def test_the_link_to_cut_is_shown(tmp_path):
    findings = findings_of(tmp_path, applied("web", WEB) + LATE)
    (finding,) = (one for one in findings if one.rule == RULE)
    assert finding.severity == "error"
    assert [label.text for label in finding.related] == [
        "puts kubectl_manifest.db after kubectl_manifest.web"
    ]


@pytest.mark.parametrize(
    "web",
    [
        applied("web", WEB, rest="wait_for_rollout = false"),
        applied("web", workload(pod=reading(), replicas=0)),
        applied("web", workload(pod=reading(optional=True))),
        applied("web", workload(pod=reading("other"))),
        applied("web", workload(pod=pod_spec(imagePullSecrets=[{"name": "db"}]))),
        applied("web", WEB) + applied("twin", secret()),
    ],
)
def test_no_loop_without_a_wait_and_a_need(tmp_path, web):
    assert found(tmp_path, web + LATE) == []


def test_what_the_cluster_has_is_not_waited_for(tmp_path):
    assert found(tmp_path, applied("web", WEB) + LATE, cluster=Cluster({"Secret/db"})) == []


@pytest.mark.parametrize(
    "web",
    [
        applied("web", WEB, rest="wait_for_rollout = var.waits") + 'variable "waits" {}\n',
        applied("web", workload(kind="DaemonSet", pod=reading())),
    ],
)
def test_a_wait_that_may_end_gives_a_warning(tmp_path, web):
    assert found(tmp_path, web + LATE) == [("warning", "web")]


def test_a_loop_may_run_through_two_waits_and_spares_what_is_behind_it(tmp_path):
    text = applied("web", WEB) + applied("api", workload("api", pod=reading("key")))
    text += applied("db", secret(), "api") + applied("late", workload("late", pod=reading()))
    assert found(tmp_path, text + applied("key", secret("key"))) == []
    both = found(tmp_path, text + applied("key", secret("key"), "web"))
    assert sorted(both) == [("error", "api"), ("error", "web")]


def test_a_need_is_followed_through_what_makes_a_secret(tmp_path):
    spec = {"secretName": "db", "issuerRef": {"name": "own"}}
    certificate = body("Certificate", "db", "cert-manager.io/v1") | {"spec": spec}
    text = applied("web", WEB) + applied("certificate", certificate)
    issuer = body("Issuer", "own", "cert-manager.io/v1")
    assert found(tmp_path, text + applied("issuer", issuer)) == []
    assert found(tmp_path, text + applied("issuer", issuer, "web")) == [("error", "web")]


@pytest.mark.parametrize(("mode", "count"), [("WaitForFirstConsumer", 1), ("Immediate", 0)])
def test_a_claim_waits_for_its_first_consumer(tmp_path, mode, count):
    disk = body("StorageClass", "disk", "storage.k8s.io/v1") | {"volumeBindingMode": mode}
    text = applied("disk", disk | {"provisioner": "a.example.com/b"})
    text += awaited("data", claim(storageClassName="disk"), 'fields = { "status.phase" = "Bound" }')
    text += applied("web", workload(pod=mounting()), "kubernetes_manifest.data")
    assert found(tmp_path, text) == [("error", "data")] * count
    assert found(tmp_path, text + applied("beside", workload("beside", pod=mounting()))) == []


def test_helm_waits_before_a_post_install_hook(tmp_path):
    late = secret(annotations=hook("post-install"))
    assert in_chart(tmp_path, WEB, late) == [("error", "app")]
    assert in_chart(tmp_path, WEB, late, rest="wait = false") == []
    assert in_chart(tmp_path, WEB, late, rest="wait = false\natomic = true") == [("error", "app")]
    lax = workload(pod=reading(), strategy={"rollingUpdate": {"maxUnavailable": "100%"}})
    assert in_chart(tmp_path, lax, late) == []
    assert in_chart(tmp_path, workload(kind="Job", pod=reading()), late) == []


@pytest.mark.parametrize(("weight", "count"), [(-1, 0), (1, 1)])
def test_hooks_run_by_weight(tmp_path, weight, count):
    job = workload(kind="Job", pod=reading(), annotations=hook("pre-install"))
    own = secret(annotations=hook("pre-install", weight))
    assert in_chart(tmp_path, job, own, rest="wait = false") == [("error", "app")] * count


def outside(namespace):
    rule = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": [namespace]}
    return {"namespaceSelector": {"matchExpressions": [rule]}}


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ({}, 1),
        (outside("kube-system"), 1),
        (outside("default"), 0),
        ({"failurePolicy": "Ignore"}, 0),
        ({"objectSelector": {"matchLabels": {"inject": "yes"}}}, 0),
        ({"namespaceSelector": {"matchLabels": {"inject": "yes"}}}, 0),
        ({"matchConditions": [{"name": "a", "expression": "false"}]}, 0),
    ],
)
def test_a_webhook_refuses_its_own_pods_unless_it_leaves_them_out(tmp_path, settings, count):
    text = applied("service", service("gate")) + applied("hook", webhook("pods", **settings))
    text += applied("gate", workload("gate"), "hook")
    assert found(tmp_path, text) == [("error", "gate")] * count


AIRFLOW = 'repository = "https://airflow.apache.org"\nchart = "airflow"\n'
TEMPORAL = 'repository = "https://go.temporal.io/helm-charts"\nchart = "temporal"\n'
COCKROACH = 'repository = "https://charts.cockroachdb.com/"\nchart = "cockroachdb"\n'


def off(name, value="false"):
    return f'set = [{{ name = "{name}", value = "{value}" }}]'


@pytest.mark.parametrize(
    ("settings", "severities"),
    [
        (AIRFLOW, ["error"]),
        (AIRFLOW + "wait = false", []),
        (AIRFLOW + off("migrateDatabaseJob.useHelmHooks"), []),
        (AIRFLOW + off("postgresql.enabled"), ["warning"]),
        (AIRFLOW.replace("airflow.apache.org", "airflow-helm.github.io/charts"), []),
        (TEMPORAL + 'version = "0.40.0"', ["error"]),
        (TEMPORAL, []),
        (COCKROACH, ["error"]),
        (COCKROACH + off("conf.single-node", "true"), []),
    ],
)
def test_charts_whose_pods_wait_for_a_hook(tmp_path, settings, severities):
    text = f'resource "helm_release" "app" {{\nname = "app"\n{settings}\n}}\n'
    assert found(tmp_path, text) == [(severity, "app") for severity in severities]
