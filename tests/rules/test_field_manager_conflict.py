from tests.builders import (
    Cluster,
    manifest,
    verdicts,
)
from tfk8s_doctor.kube.views.cluster import FieldConflict

SETTINGS = "kubernetes_manifest.settings"
ID = "apiVersion=v1,kind=ConfigMap,namespace=default,name=a"
IMPORT = f'import {{\nto = {SETTINGS}\nid = "{ID}"\n}}\n'


def test_a_field_of_another_manager_conflicts_unless_it_is_forced(tmp_path):
    cluster = Cluster({"ConfigMap/a"}, conflicting=(FieldConflict(("data", "mode"), "kubectl"),))
    plain = manifest("settings", rest='data = { mode = "x" }') + IMPORT
    forced = manifest("settings", meta="field_manager {\nforce_conflicts = true\n}") + IMPORT
    assert verdicts(tmp_path, plain, cluster=cluster) == [
        ("error", "field-manager-conflict", SETTINGS)
    ]
    assert verdicts(tmp_path, forced, cluster=cluster) == []
