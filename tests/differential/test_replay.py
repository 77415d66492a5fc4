"""`check` against the stored answers of real Terraform."""

import pytest

from tests.differential import doctor, recordings
from tests.differential.mutations import mutations

HELD_OUT = "seed-1226"  # nothing is tuned to it, so that its figures estimate something


def is_beyond_us(change):
    """We cannot tell a value to which Terraform gives no type from one whose type we lack."""
    return "of unknown type" in change or "jsondecode(later)" in change


@pytest.mark.parametrize("name", recordings.names())
def test_check_agrees_with_terraform(name, tmp_path):
    score = doctor.score(recordings.load(name), tmp_path)
    assert score.false_errors == []
    assert name == "chosen" or score.refusals_foreseen >= 0.85 * score.outcomes["refused"]
    if name.startswith(("typed", "kubectl")):
        return  # what only their providers refuse is not foreseen
    if name != HELD_OUT:
        assert [change for change in score.missed if not is_beyond_us(change)] == []
    assert score.unwarned == []
    assert score.failures >= 100
    assert score.foreseen >= 0.95 * score.failures


def test_the_samples_work_as_they_are_and_get_no_finding(tmp_path):
    samples = [row for row in recordings.load("chosen") if row.case.change.endswith(" as is")]
    assert len(samples) >= 12
    assert {row.outcome for row in samples} == {"works"}
    findings = doctor.findings_by_case([row.case for row in samples], tmp_path)
    assert [found for found in findings.values() if found] == []


def test_a_seed_decides_the_mutations():
    assert mutations(7, 40) == mutations(7, 40) != mutations(8, 40)
