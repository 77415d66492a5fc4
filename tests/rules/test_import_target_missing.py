import pytest

from tests.builders import (
    Cluster,
    manifest,
    namespace,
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


@pytest.mark.parametrize("given", ['id = "shop"', 'identity = { name = "shop" }'])
@pytest.mark.parametrize("exists", [True, False])
def test_an_import_block_inside_a_module(tmp_path, given, exists):
    inner = namespace() + f"import {{\nto = kubernetes_namespace_v1.shop\n{given}\n}}\n"
    call = 'module "m" {\nsource = "./m"\ncount = 1\n}\n'
    cluster = Cluster({"Namespace/shop"} if exists else set())
    missing = ("error", "import-target-missing", "module.m[0].kubernetes_namespace_v1.shop")
    findings = verdicts(tmp_path, call, files={"m/main.tf": inner}, cluster=cluster)
    assert findings == ([] if exists else [missing])
