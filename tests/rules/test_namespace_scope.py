import pytest

from tests.rules.manifests import OPAQUE, judged, value_of
from tfk8s_doctor.lang.values import Unknown
from tfk8s_doctor.rules.namespace_scope import scope_faults


@pytest.mark.parametrize(
    ("metadata", "namespaced", "severities"),
    [
        ({}, True, ["error"]),
        ({"namespace": None}, True, ["error"]),
        ({"namespace": ""}, True, ["error"]),
        ({"namespace": OPAQUE}, True, []),
        ({"namespace": Unknown(())}, True, []),
        (OPAQUE, True, []),
        ({"namespace": "shop"}, False, ["error"]),
        ({"namespace": Unknown(())}, False, ["error"]),
        ({"namespace": OPAQUE}, False, ["warning"]),
        ({"namespace": None}, False, []),
    ],
)
def test_scope(metadata, namespaced, severities):
    problems = judged(scope_faults(value_of({"metadata": metadata}), namespaced))
    assert [problem.severity for problem in problems] == severities
