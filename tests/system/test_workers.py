import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tfk8s_doctor.system.workers import Workers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")

ORPHAN = """
import os
from tfk8s_doctor.system.workers import Workers
with Workers(lambda _: os.system("echo started; sleep 600"), [1, 2], 2) as workers:
    list(workers.results())
"""


def test_the_work_is_done_elsewhere():
    with Workers(lambda item: (item * 2, os.getpid()), [1, 2, 3], 2) as workers:
        results = dict(workers.results())
    assert {position: doubled for position, (doubled, _) in results.items()} == {0: 2, 1: 4, 2: 6}
    assert os.getpid() not in {pid for _, pid in results.values()}


def test_a_killed_worker_costs_only_its_own_item():
    def work(item):
        return os.kill(os.getpid(), signal.SIGKILL) if item == "fatal" else item

    with Workers(work, ["a", "fatal", "b"], 1) as workers:
        assert dict(workers.results()) == {0: "a", 1: None, 2: "b"}


def test_a_killed_worker_leaves_no_program_and_no_temporary_file():
    reading, writing = os.pipe()

    def work(_):
        subprocess.Popen(["sleep", "600"], stdout=writing)
        os.write(writing, tempfile.mkdtemp().encode())
        os.kill(os.getpid(), signal.SIGKILL)

    with Workers(work, [1], 1) as workers:
        assert list(workers.results()) == [(0, None)]
    os.close(writing)
    with os.fdopen(reading) as pipe:  # it ends only once `sleep` is gone
        assert not Path(pipe.read()).exists()


def test_workers_and_their_programs_end_when_their_parent_is_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", ORPHAN], stdout=subprocess.PIPE) as parent:
        assert [parent.stdout.readline() for _ in range(2)] == [b"started\n"] * 2
        parent.kill()
        # The pipe closes only once every process that holds it is gone.
        assert parent.communicate(timeout=60)[0] == b""
