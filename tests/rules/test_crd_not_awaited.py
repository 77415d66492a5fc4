from tests.builders import Cluster, findings_of, release, widget_crd, widget_schema
from tests.charts import body
from tests.workloads import applied, of_rule

RULE = "crd-not-awaited"
WIDGET = body("Widget", "a", "shop.example.com/v1", namespace="default")
CRD = applied("crd", widget_crd())


def found(folder, text, **world):
    return of_rule(RULE, findings_of(folder, text, **world))


def test_depends_on_is_the_edit(tmp_path):
    findings = findings_of(tmp_path, CRD + applied("widget", WIDGET))
    (finding,) = (one for one in findings if one.rule == RULE)
    assert (finding.severity, finding.replacement) == (
        "warning",
        "depends_on = [kubectl_manifest.crd]",
    )
    assert finding.edits
    assert found(tmp_path, CRD + applied("widget", WIDGET, "crd")) == []


def test_no_race_for_a_kind_that_is_served(tmp_path):
    cluster = Cluster(widgets={"v1": widget_schema("size")})
    assert found(tmp_path, CRD + applied("widget", WIDGET), cluster=cluster) == []


def test_what_it_waits_for_may_install_the_kind_too(tmp_path):
    assert found(tmp_path, CRD + release() + applied("widget", WIDGET, "helm_release.app")) == []


def test_the_reverse_order_is_an_error_unless_the_object_has_a_switch(tmp_path):
    late = applied("crd", widget_crd(), "widget")
    assert found(tmp_path, late + applied("widget", WIDGET)) == [("error", "widget")]
    switched = applied("widget", WIDGET, rest="count = var.on ? 1 : 0") + 'variable "on" {}\n'
    assert found(tmp_path, late + switched) == []
