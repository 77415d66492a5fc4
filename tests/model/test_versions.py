import pytest

from tfk8s_doctor.model.versions import allows_from, lowest_allowed, parse_version


@pytest.mark.parametrize(
    ("text", "version"),
    [("v1.2.3-beta", (1, 2, 3)), ("2", (2, 0, 0)), ("latest", None), ("", None)],
)
def test_parse(text, version):
    assert parse_version(text) == version


@pytest.mark.parametrize(
    ("constraint", "lowest", "allows_1_5"),
    [
        ("", (0, 0, 0), True),
        (">= 1.3, != 1.6.0, < 2", (1, 3, 0), True),
        ("~> 1.3", (1, 3, 0), True),
        ("~> 1.3.0", (1, 3, 0), False),
        ("< 1.5", (0, 0, 0), False),
        ("<= 1.5", (0, 0, 0), True),
        ("1.4.7", (1, 4, 7), False),
    ],
)
def test_constraints(constraint, lowest, allows_1_5):
    assert lowest_allowed(constraint) == lowest
    assert allows_from(constraint, (1, 5, 0)) == allows_1_5
