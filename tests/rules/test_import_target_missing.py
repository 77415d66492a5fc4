from tests.builders import (
    Cluster,
    manifest,
    verdicts,
)

SETTINGS = "kubernetes_manifest.settings"
ID = "apiVersion=v1,kind=ConfigMap,namespace=default,name=a"
IMPORT = f'import {{\nto = {SETTINGS}\nid = "{ID}"\n}}\n'


def test_an_import_needs_its_object(tmp_path):
    text = manifest("settings") + IMPORT
    missing = [("error", "import-target-missing", SETTINGS)]
    assert verdicts(tmp_path, text, cluster=Cluster()) == missing
    assert verdicts(tmp_path, text, cluster=Cluster({"ConfigMap/a"})) == []
    assert verdicts(tmp_path, text.replace("apiVersion=v1,", "")) == missing
