"""Helm reads only what we have examined. tests/e2e/test_charts.py asks Helm itself."""

import io
import json
import tarfile

import pytest

from tests.charts import packed
from tests.support import write
from tfk8s_doctor.kube.charts.private_copy import pack
from tfk8s_doctor.kube.charts.source import UnreadableError, from_archive, load
from tfk8s_doctor.kube.charts.values_schema import SchemaLeftOutError, safe_schema
from tfk8s_doctor.lang.files import Files

CHART = {"app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n"}
OUTWARD = json.dumps({"$ref": "other.json"})


def members(source):
    with tarfile.open(fileobj=io.BytesIO(pack(source))) as tar:
        return tar.getnames()


@pytest.mark.parametrize(
    "name",
    [
        "app/./values.schema.json",
        "app/a/../values.schema.json",
        "app\\.\\values.schema.json",
        "other/values.schema.json",
    ],
)
def test_a_schema_is_examined_under_any_spelling(name):
    inner = packed(CHART | {name: OUTWARD})
    assert members(from_archive(inner)) == ["chart/Chart.yaml"]
    for place in ("app/charts/a.tgz", "app/./charts//a.tgz"):
        outer = from_archive(packed(CHART | {place: inner}))
        assert members(outer) == ["chart/Chart.yaml", "chart/charts/0/Chart.yaml"]


@pytest.mark.parametrize("name", ["app/../a", "app//a", "app/.", "app/values.schema.json\0é"])
def test_an_archive_with_a_name_that_helm_refuses_is_not_read(name):
    with pytest.raises(UnreadableError):
        from_archive(packed(CHART | {name: OUTWARD}))


def test_a_file_that_helm_would_take_for_another_is_not_packed(tmp_path):
    write(tmp_path, CHART | {"app/.\\values.schema.json": OUTWARD})
    with pytest.raises(UnreadableError):
        pack(load(tmp_path / "app", Files(tmp_path, [tmp_path])))


@pytest.mark.parametrize(
    "text",
    [
        '{"items": [{"$ref": "a.json"}]}',
        '{"\\u0024ref": "a.json"}',
        '{"$dynamicRef": "a.json"}',
        '{"$schema": "a.json"}',
        '{"not": {"$id": "a.json#b", "not": {"$ref": "#/c"}}}',
        '{"maximum": NaN}',
        "{",
    ],
)
def test_a_schema_that_may_lead_elsewhere_is_left_out(text):
    with pytest.raises(SchemaLeftOutError):
        safe_schema(text)


def test_helm_gets_only_what_was_examined():
    text = '{"$id": "a.json#b", "$ref": "a.json", "$ref": "#/c"}'
    assert safe_schema(text) == b'{"$ref": "#/c"}'
