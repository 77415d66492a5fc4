import pytest

from tests.builders import Cluster, release
from tests.changes import findings_since
from tfk8s_doctor.kube.releases import ExistingRelease


@pytest.mark.parametrize(
    ("status", "verbs"),
    [("pending-upgrade", ["rollback"]), ("pending-install", ["uninstall"]), ("failed", [])],
)
def test_the_remedy_fits_the_status(status, verbs, tmp_path):
    cluster = Cluster()
    cluster.object = lambda ref: ExistingRelease(status=status)
    findings = findings_since(tmp_path, release(), cluster=cluster)
    assert [finding.replacement.split()[1] for finding in findings] == verbs
