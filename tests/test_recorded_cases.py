"""`check` must give the findings that each case expects, and agree with what real Terraform did."""

import pytest

from tests.recording.case import CASES, Case, case_folders
from tests.recording.commands import problems_with
from tests.recording.replay import replay
from tests.recording.storage import unused_schemas

RUNS = [
    pytest.param(case, run, id=f"{case.name}-{run}")
    for case in map(Case, case_folders())
    for run in case.runs
    if run != "live"  # those are in tests/e2e
]


@pytest.mark.parametrize(("case", "run"), RUNS)
def test_check_agrees_with_the_case_and_with_terraform(case, run):
    problems = problems_with(case, run, replay(case, run))
    assert not problems, "\n".join(problems)


def test_every_shared_schema_is_used():
    assert unused_schemas(CASES) == []
