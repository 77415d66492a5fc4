import pytest

from tests.rules.manifests import deployment
from tfk8s_doctor.lang.types import DYNAMIC, STRING, list_of
from tfk8s_doctor.lang.values import Origin, Unknown


@pytest.mark.parametrize(
    ("field", "type", "certain", "severities"),
    [
        ("args", list_of(STRING), True, ["error"]),
        ("args", list_of(STRING), False, ["warning"]),
        ("args", DYNAMIC, True, []),
        ("image", STRING, True, []),
        ("tty", STRING, True, ["error"]),
    ],
)
def test_unknowns(field, type, certain, severities):
    unknown = Unknown((Origin("resource", "a.b.c", "is unknown", certain=certain),), type)
    problems = deployment({field: unknown})
    assert [problem.severity for problem in problems] == severities
    assert all(p.rule == "field-unknown-at-plan" and p.value is unknown for p in problems)
