import json

from tests.builders import Cluster, crd, widget_crd
from tests.changes import verdicts_since
from tfk8s_doctor.kube.objects import CRD, ObjectRef
from tfk8s_doctor.kube.views.impact import ChangeImpact, StoredCrd

ERROR = [("error", "stored-version-dropped", "kubernetes_manifest.crd")]


def test_a_version_that_is_listed_and_not_served_is_enough(tmp_path):
    later = widget_crd(versions=("v1", "v2"))
    later["spec"]["versions"][0] |= {"served": False, "storage": False}
    later["spec"]["versions"][1] |= {"storage": True}
    block = f'resource "kubernetes_manifest" "crd" {{\n  manifest = {json.dumps(later)}\n}}\n'
    assert verdicts_since(tmp_path, f"«{crd()}|{block}»") == []


def test_the_cluster_knows_of_older_storage_versions(tmp_path):
    text = f"«{crd(versions=('v1', 'v1beta1'))}|{crd()}»"
    stored = StoredCrd("shop.example.com", "Widget", ("v1", "v1beta1"), ("v1beta1", "v1"), False)
    impact = ChangeImpact(crds={ObjectRef(CRD, None, "widgets.shop.example.com"): (stored,)})
    assert verdicts_since(tmp_path, text) == []
    assert verdicts_since(tmp_path, text, cluster=Cluster(impact=impact)) == ERROR
