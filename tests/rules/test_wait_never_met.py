import pytest

from tests.builders import findings_of
from tests.charts import body
from tests.workloads import awaited, of_rule, service, workload

CUSTOM = body("Queue", "a", "mq.example.com/v1", namespace="default")
SETTINGS = body(namespace="default")


def condition(name, status="True"):
    return f'condition {{\ntype = "{name}"\nstatus = "{status}"\n}}'


def field(path):
    return f'fields = {{ "{path}" = "*" }}'


@pytest.mark.parametrize(
    ("document", "wait", "severity"),
    [
        (workload(), "rollout = true", None),
        (CUSTOM, "rollout = true", "error"),
        (SETTINGS, "rollout = false", None),
        (workload(), condition("Available"), None),
        (workload(), condition("Available", "true"), "error"),
        (workload(kind="StatefulSet"), condition("Ready"), "error"),
        (workload(kind="Job"), condition("Completed"), "error"),
        (SETTINGS, condition("Ready"), "error"),
        (CUSTOM, condition("Anything"), None),
        (workload(), field("status.readyReplicas"), None),
        (workload(), field("status.readyReplica"), "error"),
        (workload(), field("status.somethingNew"), "warning"),
        (workload(), field('metadata.annotations[\\"a.b/c\\"]'), None),
        (service(), field("status.loadBalancer.ingress[0].hostname"), None),
        (service(), field("status.loadBalancer.ingress[0].host_name"), "error"),
        (CUSTOM, field("status.conditions.0.type"), "error"),
        (CUSTOM, field("status.some-thing[0]"), None),
    ],
)
def test_wait_blocks(tmp_path, document, wait, severity):
    findings = findings_of(tmp_path, awaited("a", document, wait))
    assert of_rule("wait-never-met", findings) == ([(severity, "a")] if severity else [])
