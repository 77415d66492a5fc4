import pytest

from tests.builders import namespace
from tests.support import PROVIDER, found, report, write

WARNING = ("warning", "provider-unconfigured", "kubernetes_namespace_v1.shop")


@pytest.mark.parametrize(
    ("block", "env", "expected"),
    [
        ('provider "kubernetes" {}', {}, [WARNING]),
        ('provider "kubernetes" {}', {"KUBECONFIG": "config"}, [WARNING]),
        ('provider "kubernetes" {}', {"KUBE_CONFIG_PATH": "config"}, []),
        (PROVIDER, {}, []),
    ],
)
def test_what_names_a_cluster(tmp_path, block, env, expected):
    assert found(report(write(tmp_path, {"main.tf": block + namespace()}), env=env)) == expected
