import json

import pytest

from tests.builders import widget, widget_crd
from tests.changes import chart, findings_since, local_release, verdicts_since

RULE = "crds-folder-not-upgraded"
OLD = json.dumps(widget_crd())
WAITS = "depends_on = [helm_release.operator]"
ZONED = widget(rest='spec = { zone = "a" }', meta=WAITS)


@pytest.mark.parametrize(
    ("before", "after", "user"),
    [
        (OLD, widget_crd(fields=("size", "zone")), ZONED),
        (OLD, widget_crd(versions=("v1", "v2")), widget(version="v2", meta=WAITS)),
        ("", widget_crd(), widget(meta=WAITS)),
    ],
    ids=["field", "version", "kind"],
)
def test_no_target_brings_it(before, after, user, tmp_path):
    files = chart("«1|2».0.0", crds=f"«{before}|{json.dumps(after)}»")
    (finding,) = findings_since(tmp_path, local_release() + f"«|{user}»", files)
    assert (finding.severity, finding.rule, finding.apply_first) == ("error", RULE, ())


def test_a_field_that_the_folder_drops_stays_in_the_cluster(tmp_path):
    files = chart("«1|2».0.0", crds=f"«{json.dumps(widget_crd(fields=('zone',)))}|{OLD}»")
    assert verdicts_since(tmp_path, local_release() + ZONED, files) == [
        ("note", "crds-folder-not-upgraded", "helm_release.operator")
    ]


def test_a_first_install_does_read_the_folder(tmp_path):
    text = f"«|{local_release()}{widget(meta=WAITS)}»"
    found = verdicts_since(tmp_path, text, chart(crds=OLD))
    assert [rule for _, rule, _ in found] == ["crd-created-in-same-plan"]
