"""The action's comment on a pull request."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.github import PERSON, github

SCRIPT = Path(__file__).parents[1] / "action/comment.py"
FAILING = "## tfk8s-doctor: 1 error\n"
CLEAN = "## tfk8s-doctor: No findings\n"


@pytest.fixture
def comments():
    return []


@pytest.fixture
def push(comments, tmp_path):
    def run(report, **given):
        (file := tmp_path / "report").write_text(report, encoding="utf-8")
        env = runner | {"REPORT": file, "TOKEN": "workflow", "PULL_NUMBER": "7", "SUBJECT": "a"}
        return subprocess.check_output([sys.executable, "-I", SCRIPT], env=env | given, text=True)

    with github(comments) as runner:
        yield run


@pytest.mark.parametrize("token", ["workflow", "personal"])
def test_one_comment_follows_the_report(push, comments, token):
    comments += [{"body": "Looks good", "user": PERSON} for _ in range(100)]
    for report, shown in ((FAILING, FAILING), (CLEAN, CLEAN), ("", "could not be made")):
        assert push(report, TOKEN=token) == ""
        [ours] = comments[100:]
        assert shown in ours["body"]


def test_no_comment_starts_for_a_clean_run_or_without_a_pull_request(push, comments):
    assert (push(CLEAN), push(FAILING, PULL_NUMBER=""), comments) == ("", "", [])


def test_the_comments_of_people_and_of_other_checks_are_left_alone(push, comments):
    push(FAILING)
    comments[0]["user"] = PERSON
    push(FAILING)
    push(FAILING, SUBJECT="b")
    push(CLEAN)
    assert [FAILING in one["body"] for one in comments] == [True, False, True]


def test_a_long_report_is_cut_between_entries(push, comments):
    assert push(FAILING + ("\n#### Error\n\n```\n" + "é\n\n" * 50 + "```\n") * 1000) == ""
    assert "```\n\n**The rest is in the job summary.**" in comments[0]["body"]
    assert comments[0]["body"].count("```") % 2 == 0


def test_a_token_that_cannot_write_gives_a_warning(push, comments):
    said = push(FAILING, TOKEN="read-only")
    assert said.startswith("::warning ") and "pull-requests: write" in said
    assert ("read-only" in said, comments) == (False, [])
