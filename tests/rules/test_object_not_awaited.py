import pytest

from tests.builders import findings_of, manifest, verdicts
from tests.editing import edited
from tests.targets import lookup, patch

RULE, DATA = "object-not-awaited", "data.kubernetes_config_map_v1.a"


def output(value):
    return f'output "o" {{\n value = {value.replace("@", DATA)}\n}}\n'


@pytest.mark.parametrize(
    ("value", "fails"),
    [
        ('@.data["k"]', True),
        ('upper("${@.data.k}!")', True),
        ('try(@.data["k"], "")', False),
        ('@.data == null ? "" : @.data["k"]', False),
        ("@.data", False),
        ("@.metadata[0].name", False),
    ],
)
def test_it_fails_where_the_null_is_indexed(value, fails, tmp_path):
    found = verdicts(tmp_path, manifest("own") + lookup() + output(value))
    assert found == [("error", RULE, DATA)] * fails


def test_a_block_with_no_instances_reads_nothing(tmp_path):
    reader = f'resource "terraform_data" "x" {{\n count = 0\n input = {DATA}.data.k\n}}\n'
    assert verdicts(tmp_path, manifest("own") + lookup() + reader) == []


def test_another_object_is_no_matter(tmp_path):
    assert verdicts(tmp_path, manifest("own", name='"b"') + lookup() + output("@.data.k")) == []


def test_a_patch_races(tmp_path):
    found = verdicts(tmp_path, manifest("own") + patch())
    assert found == [("warning", RULE, "kubernetes_labels.a")]


@pytest.mark.parametrize(
    "user", [lookup() + output("@.data.k"), patch(), patch("depends_on = [terraform_data.x]")]
)
def test_the_edit_makes_it_wait(user, tmp_path):
    text = 'resource "terraform_data" "x" {}' + manifest("own") + user
    assert verdicts(tmp_path, edited(findings_of(tmp_path, text))) == []
