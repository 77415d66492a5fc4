import pytest

from tests import roots
from tests.builders import Cluster, manifest, release, verdicts
from tests.targets import lookup, patch

RULE, DATA = "object-missing", "data.kubernetes_config_map_v1.a"
OUTPUT = f'output "o" {{\n value = {DATA}.data["k"]\n}}\n'
WAIT = "depends_on = [helm_release.app]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (lookup() + OUTPUT, [("error", RULE, DATA)]),
        (lookup(), []),
        (lookup() + OUTPUT + release(), [("error", RULE, DATA)]),
        (lookup(WAIT) + OUTPUT + release(), []),
        (patch(), [("error", RULE, "kubernetes_labels.a")]),
        (patch() + release(), [("warning", RULE, "kubernetes_labels.a")]),
        (patch(WAIT) + release(), []),
    ],
)
def test_an_absent_object(text, expected, tmp_path):
    assert verdicts(tmp_path, text, cluster=Cluster()) == expected
    assert verdicts(tmp_path, text, cluster=Cluster({"ConfigMap/a"})) == []
    assert verdicts(tmp_path, text) == []


@pytest.mark.parametrize(("context", "is_missing"), [("prod", False), ("other", True)])
def test_another_root_of_the_cluster_may_create_it(context, is_missing, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "tfk8s_doctor.engine.inputs.clusters.Clusters.connect", lambda *_: Cluster()
    )
    base = roots.provider(f'config_context = "{context}"') + manifest("a")
    found = roots.verdicts(roots.checked(tmp_path, base=base, apps=patch()))
    assert found == [("error", RULE, "apps", "kubernetes_labels.a")] * is_missing
