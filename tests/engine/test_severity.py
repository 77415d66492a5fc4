import pytest

from tests.builders import namespace
from tests.support import PROVIDER, run, write

REMOTE = 'terraform {\n  backend "s3" {}\n}\n'


@pytest.mark.parametrize("command", ["check", "fix", "split"])
@pytest.mark.parametrize(
    ("settings", "status"), [("", 0), ('[rules]\nobject-declared-twice = "error"\n', 1)]
)
def test_every_command_has_the_same_severity(tmp_path, command, settings, status):
    text = REMOTE + PROVIDER + namespace("a") + namespace("b")
    write(tmp_path, {"main.tf": text, ".tfk8s-doctor.toml": settings})
    assert run(tmp_path, command).exit_code == status
