import pytest

from tests.builders import findings_of, manifest
from tfk8s_doctor.kube.views.assumed import AssumedCluster


def service(name='"web"', more=""):
    return manifest(
        "a", "Service", name=name, rest=f"spec = {{ ports = [{{ port = 80 }}], {more} }}"
    )


DIGIT, ZONE = service('"3d"'), service(more='trafficDistribution = "PreferSameZone"')
HOST_BITS = service(more='type = "LoadBalancer", loadBalancerSourceRanges = ["10.0.0.5/24"]')
CONTAINER = '{ name = "a", image = "a", env = [{ name = "A:B" }] }'
COLON = manifest(
    "a",
    "Pod",
    rest=f"spec = {{ containers = [{CONTAINER}] }}",
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (DIGIT, {"1.35": ["error"], "1.36": [], None: ["warning"]}),
        (service('"3D"'), {"1.36": ["error"], None: ["error"]}),
        (ZONE, {"1.33": ["error"], "1.34": [], None: []}),
        (COLON, {"1.31": ["error"], "1.32": [], None: []}),
        (HOST_BITS, {"1.35": [], "1.36": ["error"], None: []}),
    ],
)
def test_a_check_follows_the_release(text, expected, tmp_path):
    def severities(version):
        return [f.severity for f in findings_of(tmp_path, text, cluster=AssumedCluster(version))]

    assert {version: severities(version) for version in expected} == expected
