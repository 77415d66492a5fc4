import hashlib
import os
import sys

import pytest

from tfk8s_doctor.system.workers import Workers, once


@pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="this Python cannot share results")
def test_of_all_workers_one_does_each_piece_of_work(tmp_path):
    def ask(name):
        def work():
            with (tmp_path / "done").open("a") as log:
                log.write(name)
            return name * 100_000

        return os.getpid(), once(hashlib.sha256(name.encode()).digest(), work)

    names = list("aaabbbab")
    with Workers(ask, names, 3) as workers:
        results = dict(workers.results())
    assert len({pid for pid, _ in results.values()}) == 3
    assert all(text == names[at] * 100_000 for at, (_, text) in results.items())
    assert sorted((tmp_path / "done").read_text()) == ["a", "b"]


@pytest.mark.skipif(sys.platform != "linux", reason="there are workers only on Linux")
def test_without_memfd_create_each_does_its_own(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    with Workers(lambda _: once(bytes(32), os.getpid), "ab", 2) as workers:
        assert len({pid for _, pid in workers.results()} - {os.getpid()}) == 2
