from tests.builders import Cluster, findings_of, manifest_entry, widget, widget_schema
from tests.changes import findings_since, verdicts_since
from tests.charts import body
from tests.support import PROVIDER

RULE = "state-version-not-served"
CLUSTER = Cluster(widgets={"v1": widget_schema("size")})


def test_deleting_the_block_does_not_help(tmp_path):
    text = f"{PROVIDER}«{widget(version='v1beta1')}|»"
    (finding,) = findings_since(tmp_path, text, cluster=CLUSTER)
    assert (finding.severity, finding.rule, finding.phase) == ("error", RULE, "plan")
    assert finding.commands == (("state rm", ("kubernetes_manifest.widget",)),)


def test_offline_a_custom_version_may_well_be_served(tmp_path):
    assert verdicts_since(tmp_path, f"{PROVIDER}«{widget(version='v1beta1')}|»") == []


def test_a_teardown_reads_the_state_too(tmp_path):
    applied = body("Widget", version="shop.example.com/v1beta1", namespace="default")
    world = {"state": [manifest_entry("kubernetes_manifest.widget", applied)], "cluster": CLUSTER}
    (finding,) = findings_of(tmp_path, widget(version="v1beta1"), destroying=True, **world)
    assert (finding.severity, finding.rule) == ("error", RULE)
    assert finding.commands == (("state rm", ("kubernetes_manifest.widget",)),)
