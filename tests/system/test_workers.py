import os
import signal
import subprocess
import sys

import pytest

from tfk8s_doctor.system.workers import Workers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")

ORPHAN = """
import os, time
from tfk8s_doctor.system.workers import Workers
with Workers(lambda _: os.write(1, b"started\\n") and time.sleep(600), [1, 2], 2) as workers:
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


def test_workers_end_when_their_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", ORPHAN], stdout=subprocess.PIPE) as parent:
        assert [parent.stdout.readline() for _ in range(2)] == [b"started\n"] * 2
        parent.kill()
        # The pipe closes only once every process that holds it is gone.
        assert parent.communicate(timeout=60)[0] == b""
