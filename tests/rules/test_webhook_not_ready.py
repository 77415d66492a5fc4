import json

import pytest

from tests.builders import Cluster, findings_of, release
from tests.charts import body
from tests.workloads import applied, of_rule, secret, service, webhook, workload
from tfk8s_doctor.kube.views.health import DeadBackend, Health
from tfk8s_doctor.kube.views.impact import ChangeImpact

RULE = "webhook-not-ready"
OWN = applied("service", service("gate"))
BALANCER = release("lb", "aws-load-balancer-controller")


def found(folder, text, **world):
    return of_rule(RULE, findings_of(folder, text, **world))


@pytest.mark.parametrize(
    ("hook_after", "gate_after", "web_after", "expected"),
    [
        ((), (), (), [("warning", "web")]),
        ((), (), ("gate",), []),
        (("gate",), (), (), []),
        (("web",), (), (), []),
        ((), ("web",), ("hook",), [("error", "web")]),
    ],
)
def test_each_order(tmp_path, hook_after, gate_after, web_after, expected):
    text = OWN + applied("hook", webhook(), "service", *hook_after)
    text += applied("gate", workload("gate"), *gate_after) + applied("web", service(), *web_after)
    assert found(tmp_path, text) == expected


def test_a_known_chart_races_the_load_balancer_controller(tmp_path):
    findings = findings_of(tmp_path, BALANCER + release("metrics", "metrics-server") + release())
    (finding,) = (one for one in findings if one.rule == RULE)
    assert str(finding.address) == "helm_release.metrics"
    assert finding.replacement == "depends_on = [helm_release.lb]"
    assert finding.edits


@pytest.mark.parametrize(
    "setting",
    ['version = "1.4.8"', 'set = [{ name = "enableServiceMutatorWebhook", value = "false" }]'],
)
def test_the_controller_may_have_no_such_webhook(tmp_path, setting):
    text = release("lb", "aws-load-balancer-controller", setting)
    assert found(tmp_path, text + applied("web", service())) == []


def test_a_release_that_does_not_wait_is_no_help_unless_its_hook_does(tmp_path):
    issuer = applied("own", body("ClusterIssuer", "a", "cert-manager.io/v1"), "helm_release.app")
    hasty = release(chart="cert-manager", rest="wait = false\n@")
    assert found(tmp_path, hasty.replace("@", "") + issuer) == []
    unchecked = 'set = [{ name = "startupapicheck.enabled", value = "false" }]'
    assert found(tmp_path, hasty.replace("@", unchecked) + issuer) == [("warning", "own")]


@pytest.mark.parametrize(("is_gone", "severity"), [(True, "error"), (False, "warning")])
def test_a_dead_webhook_of_the_cluster(tmp_path, is_gone, severity):
    dead = DeadBackend("gate", "default", "gate", is_gone, json.dumps(webhook()["webhooks"][0]))
    cluster = Cluster(impact=ChangeImpact(health=Health(webhooks=(dead,))))
    text = applied("web", service()) + applied("db", secret())
    assert found(tmp_path, text, cluster=cluster) == [(severity, "web")]
    assert found(tmp_path, text + OWN, cluster=cluster) == []
