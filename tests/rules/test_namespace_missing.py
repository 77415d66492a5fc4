import pytest

from tests.builders import (
    Cluster,
    manifest,
    namespace,
    release,
    verdicts,
)

SETTINGS = "kubernetes_manifest.settings"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (manifest("settings", namespace='"shop"'), ["error"]),
        (release(rest='namespace = "shop"\ncreate_namespace = true'), []),
        (
            release()
            + manifest("settings", namespace='"shop"', meta="depends_on = [helm_release.app]"),
            ["warning"],
        ),
        (
            'variable "n" {}\n'
            + namespace(name="var.n")
            + manifest("settings", namespace='"shop"'),
            ["warning"],
        ),
    ],
    ids=["nobody", "the release itself", "perhaps a chart", "perhaps an opaque name"],
)
def test_who_creates_a_namespace_that_the_cluster_lacks(tmp_path, text, expected):
    found = verdicts(tmp_path, text, cluster=Cluster())
    assert found == [(severity, "namespace-missing", SETTINGS) for severity in expected]
