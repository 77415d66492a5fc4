import pytest

from tests.builders import crd, manifest, widget
from tests.changes import findings_since, verdicts_since

ERROR = [("error", "update-inconsistent", "kubernetes_manifest.it")]
PROBE = "«|readinessProbe = { tcpSocket = { port = 80 } }»"


def workload(kind="Deployment", image="a", container="", spec="", namespace='"default"', meta=""):
    pod = f'containers = [{{ name = "a", image = "{image}", {container} }}]'
    template = f'{{ metadata = {{ labels = {{ a = "a" }} }}, spec = {{ {pod} }} }}'
    whole = (
        f'spec = {{ selector = {{ matchLabels = {{ a = "a" }} }}, template = {template}, {spec} }}'
    )
    return manifest("it", kind, "apps/v1", namespace=namespace, rest=whole, meta=meta)


@pytest.mark.parametrize(
    ("text", "fails"),
    [
        (workload(container=PROBE), True),
        (workload(container=PROBE, meta='computed_fields = ["spec.template"]'), False),
        (workload(container="«|ports = [{ containerPort = 80 }]»"), False),
        (workload(spec='«|strategy = { type = "RollingUpdate" }»'), False),
        (workload(image="«a|b»"), False),
        (workload("DaemonSet", image="«a|b»"), True),
        (workload("DaemonSet", container='«|terminationMessagePolicy = "File"»'), False),
        (
            workload("DaemonSet", "«a|b»", namespace='"default", annotations = { a = "«a|b»" }'),
            False,
        ),
    ],
)
def test_a_workload(text, fails, tmp_path):
    assert verdicts_since(tmp_path, text) == ERROR * fails


def test_the_defaults_of_a_crd_are_given_to_paste(tmp_path):
    defaulted = crd(fields=("size", "zone")).replace('"zone": {', '"zone": {"default": "east", ')
    (finding,) = findings_since(tmp_path, defaulted + widget(rest='«|spec = { size = "a" }»'))
    assert finding.replacement == 'zone = "east"'
