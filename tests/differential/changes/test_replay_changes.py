"""`check --since` against the stored answers of real Terraform."""

import pytest

from tests.differential.changes import judges


@pytest.mark.parametrize("seed", judges.seeds())
def test_check_agrees_with_terraform(seed, tmp_path):
    recorded = judges.load(seed)
    score = judges.score(recorded, judges.report_since(recorded, tmp_path))
    assert len(recorded) >= 200
    assert score.false_errors == []
    assert score.failures >= 60
    assert score.foreseen >= 0.95 * score.failures, score.missed
