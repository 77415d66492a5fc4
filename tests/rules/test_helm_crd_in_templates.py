from tests.builders import Cluster, widget_crd, widget_schema
from tests.charts import body, chart, local_release, rendered_findings, summary

WIDGET = body("Widget", version="shop.example.com/v1")
BOTH = chart(widget_crd(), WIDGET)


def test_a_kind_that_the_same_templates_define(tmp_path):
    found = summary(rendered_findings(tmp_path, local_release(), files=BOTH))
    assert found == [("error", "helm-crd-in-templates", "helm_release.app")]


def test_a_kind_that_the_cluster_serves(tmp_path):
    cluster = Cluster(widgets={"v1": widget_schema("size")})
    assert rendered_findings(tmp_path, local_release(), files=BOTH, cluster=cluster) == []


def test_a_hook_comes_after_the_crd(tmp_path):
    hook = body(
        "Widget", version="shop.example.com/v1", annotations={"helm.sh/hook": "post-install"}
    )
    assert rendered_findings(tmp_path, local_release(), files=chart(widget_crd(), hook)) == []


def test_the_crds_folder_comes_first(tmp_path):
    files = chart(WIDGET) | chart(widget_crd(), folder="crds")
    assert rendered_findings(tmp_path, local_release(), files=files, cluster=Cluster()) == []
