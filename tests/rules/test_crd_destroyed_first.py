import pytest

from tests.builders import crd, widget, widget_crd
from tests.charts import body, chart, local_release
from tests.teardowns import too_early

RULE = "crd-destroyed-first"
CRD, WIDGET = "kubernetes_manifest.crd", "kubernetes_manifest.widget"
KEEP = {"helm.sh/resource-policy": "keep"}
USES_IT = chart(body("Widget", version="shop.example.com/v1"))


def test_an_instance_that_does_not_depend_on_its_crd(tmp_path):
    assert too_early(tmp_path, crd() + widget()) == [("warning", RULE, WIDGET, CRD)]
    assert too_early(tmp_path, crd() + widget(meta=f"depends_on = [{CRD}]")) == []


def test_a_manifest_survives_even_where_the_crd_always_goes_first(tmp_path):
    text = crd(f"depends_on = [{WIDGET}]") + widget()
    assert too_early(tmp_path, text) == [("warning", RULE, WIDGET, CRD)]


@pytest.mark.parametrize(
    ("link", "severity"), [("", "warning"), ("depends_on = [helm_release.app]", "error")]
)
def test_a_release_does_not(tmp_path, link, severity):
    found = too_early(tmp_path, crd(link) + local_release(), USES_IT)
    assert found == [(severity, RULE, "helm_release.app", CRD)]


@pytest.mark.parametrize(
    ("folder", "annotations", "count"),
    [("templates", {}, 1), ("templates", KEEP, 0), ("crds", {}, 0)],
)
def test_only_a_crd_that_helm_deletes_counts(tmp_path, folder, annotations, count):
    definition = widget_crd()
    definition["metadata"]["annotations"] = annotations
    files = chart(definition, folder=folder)
    assert len(too_early(tmp_path, local_release() + widget(), files)) == count


def test_an_object_that_helm_keeps(tmp_path):
    files = chart(body("Widget", version="shop.example.com/v1", annotations=KEEP))
    assert too_early(tmp_path, crd() + local_release(), files) == []
