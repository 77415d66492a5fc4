import pytest

from tests.builders import manifest, verdicts
from tests.rules.manifests import (
    METADATA,
    judged,
    value_of,
)
from tfk8s_doctor.lang.types import STRING
from tfk8s_doctor.lang.values import Opaque
from tfk8s_doctor.rules.manifest_malformed import shape_faults


def severities(folder, text, **world):
    return [severity for severity, _, _ in verdicts(folder, text, **world)]


def test_terraform_data_drops_the_mark_that_would_stop_a_for_each(tmp_path):
    text = 'variable "v" {\ndefault = { a = "1" }\nsensitive = true\n}\n'
    text += 'resource "terraform_data" "t" {\ninput = var.v\n}\n' + manifest(
        "m", meta="for_each = @"
    )
    assert severities(tmp_path, text.replace("@", "var.v"), all_applied=True) == ["error"]
    assert (
        severities(tmp_path, text.replace("@", "terraform_data.t.output"), all_applied=True) == []
    )


@pytest.mark.parametrize(
    ("manifest", "message", "advice"),
    [
        (None, "The manifest is null, not an object.", "count"),
        ("kind: Pod", "The manifest is a string, not an object.", "yamldecode"),
        (
            Opaque("text", (), STRING, True),
            "The manifest is a string, not an object.",
            "yamldecode",
        ),
        ([{"kind": "Pod"}], "The manifest is a list, not an object.", "for_each"),
        ({"apiVersion": "v1", "kind": "List", "items": []}, "a list of objects", "for_each"),
        ({"apiversion": "v1", "kind": "Pod", "metadata": METADATA}, "no apiVersion", "Rename"),
        ({"apiVersion": 1, "kind": "Pod", "metadata": METADATA}, "apiVersion is a number", "Set"),
        (
            {"apiVersion": "v1", "kind": "Pod", "metadata": METADATA, "status": None},
            "status",
            "Delete",
        ),
        (
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "a"}},
            "metadata.name",
            "generateName",
        ),
    ],
)
def test_malformed(manifest, message, advice):
    (problem,) = judged(shape_faults(value_of(manifest)))
    assert (problem.rule, problem.severity) == ("manifest-malformed", "error")
    assert message in problem.message
    assert advice in problem.advice


def test_a_custom_kind_may_end_in_list():
    manifest = {"apiVersion": "a.b/v1", "kind": "AllowList", "metadata": METADATA, "items": []}
    assert shape_faults(value_of(manifest)) == []
