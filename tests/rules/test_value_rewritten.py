import pytest

from tests.rules.manifests import CONTAINER, OPAQUE, check, deployment


@pytest.mark.parametrize(
    ("written", "stored"), [("0.5Gi", '"512Mi"'), (0.5, '"500m"'), (12345678901, '"12345678901"')]
)
def test_a_quantity_gets_the_value_to_write(written, stored):
    (problem,) = deployment({"resources": {"limits": {"memory": written}}})
    assert (problem.rule, problem.phase, problem.replacement) == (
        "value-rewritten",
        "apply",
        stored,
    )
    assert problem.message.startswith(f"{CONTAINER}.resources.limits.memory ")


def test_one_computed_fields_line_mends_all_and_keeps_the_defaults():
    container, pod = {"tty": False}, {"tolerations": []}
    entries = [
        "metadata.labels",
        "metadata.annotations",
        f"{CONTAINER}.tty",
        "spec.template.spec.tolerations",
    ]
    line = "computed_fields = [" + ", ".join(f'"{entry}"' for entry in entries) + "]"
    assert [problem.replacement for problem in deployment(container, pod)] == [line, line]
    assert deployment(container, pod, computed=entries) == []


def test_the_line_keeps_what_was_listed():
    (problem,) = check("v1 Secret", {"stringData": {"a": "b"}}, computed=["type"])
    assert problem.replacement == 'computed_fields = ["type", "stringData"]'


@pytest.mark.parametrize("computed", [OPAQUE, ["spec.replicas", OPAQUE]])
def test_computed_fields_that_we_cannot_read_leave_a_warning(computed):
    assert [p.severity for p in deployment({"tty": False}, computed=computed)] == ["warning"]
