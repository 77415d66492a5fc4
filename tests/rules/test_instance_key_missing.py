import pytest

from tests.builders import verdicts
from tests.rules.test_dependency_cycle import A, config_map

EACH = 'for_each = toset(["id"])'


@pytest.mark.parametrize(
    ("repeated", "value", "fails"),
    [
        ("count = 1", f"{A}.id", True),
        ("count = 0", f'try({A}.id, "")', True),
        (EACH, f"false ? {A}.id : null", True),
        (EACH, f'{A}["id"].id', False),
        *(("count = 1", f"{A}{rest}", False) for rest in ("", "[0].id", ".0.id", "[*].id")),
        ("", f"{A}.id", False),
    ],
)
def test_an_attribute_belongs_to_an_instance(repeated, value, fails, tmp_path):
    text = config_map("a", repeated) + f'output "x" {{\n  value = {value}\n}}\n'
    assert verdicts(tmp_path, text) == [("error", "instance-key-missing", A)] * fails


def test_other_providers_are_left_alone(tmp_path):
    text = 'resource "aws_vpc" "x" {\n  count = 1\n}\noutput "x" {\n  value = aws_vpc.x.id\n}\n'
    assert verdicts(tmp_path, text + config_map("a")) == []
