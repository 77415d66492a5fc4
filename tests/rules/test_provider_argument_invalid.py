import pytest

from tests.builders import findings_of

NAMED = 'metadata { name = "a" }\n'
WRITE_ONLY = NAMED + "data_wo = {}\ndata_wo_revision = 1"


def faults(folder, body, constraint=">= 2.0", kind="kubernetes_secret_v1"):
    text = f"""
terraform {{
  required_providers {{
    kubernetes = {{ source = "hashicorp/kubernetes", version = "{constraint}" }}
  }}
}}
resource "{kind}" "a" {{
  count = 0
  {body}
}}
"""
    found = findings_of(folder, text)
    return [(f.severity, f.terraform_says) for f in found if f.rule == "provider-argument-invalid"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", [("error", "Insufficient metadata blocks")]),
        ('metadata = { name = "a" }', [("error", "Unsupported argument")]),
        (NAMED + 'data { a = "b" }', [("error", "Unsupported block type")]),
        ('metadata { namespce = "a" }', [("error", "Unsupported argument")]),
        (NAMED + "wholly_new = 1", [("warning", "Unsupported argument")]),
        ('dynamic "metadata" {\n for_each = [1]\n content {}\n}', []),
        (NAMED + "depends_on = []\nlifecycle { prevent_destroy = false }", []),
    ],
)
def test_a_block_is_held_against_the_schema(body, expected, tmp_path):
    assert faults(tmp_path, body) == expected


@pytest.mark.parametrize(
    ("constraint", "fails"),
    [("2.30.0", True), ("~> 2.30.0", True), ("~> 2.30", False), ("< 2.0", False), (">= 1", False)],
)
def test_any_version_that_is_allowed_will_do(constraint, fails, tmp_path):
    assert bool(faults(tmp_path, WRITE_ONLY, constraint)) == fails


def test_a_type_that_came_later(tmp_path):
    assert faults(tmp_path, NAMED, "2.5.0") == [("error", "Invalid resource type")]


def test_a_version_that_is_newer_than_we_know_may_have_more(tmp_path):
    assert faults(tmp_path, NAMED + "wholly_new = 1", "3.9.0")[0][0] == "warning"
    assert faults(tmp_path, NAMED + "wholly_new = 1", "~> 2.30")[0][0] == "error"
