from tests.builders import crd, widget
from tests.roots import checked, checked_change, verdicts

NOTE = ("note", "crd-from-another-root", "apps", "kubernetes_manifest.widget")


def test_a_change_that_brings_both(tmp_path):
    after = {"platform": crd(), "apps": widget()}
    document = checked_change(tmp_path, {"platform": "", "apps": ""}, after)
    assert verdicts(document) == [NOTE]
    assert "Apply the root platform first" in document["findings"][0]["message"]


def test_a_crd_that_is_applied_already(tmp_path):
    before = {"platform": crd(), "apps": ""}
    assert verdicts(checked_change(tmp_path, before, {"apps": widget()})) == []


def test_layers_are_no_finding(tmp_path):
    document = checked(tmp_path, platform=crd(), apps=widget())
    assert (verdicts(document), document["unchecked"]) == ([], [])
    assert document["order"] == ["platform", "apps"]
