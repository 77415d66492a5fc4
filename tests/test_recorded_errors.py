"""`diagnose` must know every error that real Terraform gave in a recorded case."""

import pytest

from tests.logs import as_json, diagnosis, possible
from tests.recording import helm_answers
from tests.recording.case import Case, case_folders
from tests.support import found

FAILED = [case for case in map(Case, case_folders()) if case.facts["truth"].get("errors")]
FROM_FILES = [case for case in FAILED if case.needs == "config"]


def rules_of(case):
    findings = [*case.expected("files"), *case.expected("snapshot")]
    return {finding["rule"] for finding in findings}


@pytest.mark.parametrize("case", FAILED, ids=lambda case: case.name)
def test_each_error_is_recognised_without_a_root(case, tmp_path):
    errors = diagnosis(tmp_path, as_json(case.facts["truth"]["errors"]))["log"]["unexplained"]
    assert errors
    for error in errors:
        assert error["possible_causes"]
        assert all(cause["advice"] for cause in error["possible_causes"])


@pytest.mark.parametrize("case", FROM_FILES, ids=lambda case: case.name)
def test_the_files_give_the_cause_that_check_foresees(case):
    with helm_answers.replayed(case) as helm:
        env = {"TERRAFORM": case.engine} | case.facts.get("env", {}) | helm
        log = as_json(case.facts["truth"]["errors"])
        document = diagnosis(case.folder / "config", log, *case.var_file("--var-file"), env=env)
    assert possible(document) == []
    assert {(severity, rule) for severity, rule, _ in found(document)} <= {
        ("error", rule) for rule in rules_of(case)
    }
