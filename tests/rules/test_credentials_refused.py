import pytest

from tests.builders import manifest, verdicts
from tests.logs import boxed, diagnosis, possible
from tfk8s_doctor.kube.views.assumed import AssumedCluster


@pytest.mark.parametrize("other_login", [False, True])
def test_only_the_providers_own_login_counts(other_login, tmp_path):
    cluster = AssumedCluster()
    cluster.admission.refuses_login, cluster.admission.other_login = True, other_login
    expected = [] if other_login else [("error", "credentials-refused", "kubernetes_manifest.a")]
    assert verdicts(tmp_path, manifest("a"), cluster=cluster) == expected


@pytest.mark.parametrize(
    ("summary", "is_ours"),
    [
        ("Unauthorized", True),
        ("cluster unreachable: the server has asked for the client to provide credentials", True),
        ("could not log in: response status code 401: unauthorized", False),
        ("failed to fetch https://charts.example.com/index.yaml : 401 Unauthorized", False),
    ],
)
def test_a_repositorys_refusal_is_not_the_clusters(summary, is_ours, tmp_path):
    causes = possible(diagnosis(tmp_path, boxed(summary, address="helm_release.app")))
    assert ("credentials-refused" in causes[0]) == is_ours
