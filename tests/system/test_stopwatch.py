import multiprocessing
import sys

import pytest

from tfk8s_doctor.system.stopwatch import Stopwatch


@pytest.mark.skipif(sys.platform != "linux", reason="there are workers only on Linux")
def test_the_time_of_a_worker_counts_for_the_whole_run(monkeypatch):
    stopwatch = Stopwatch()
    monkeypatch.setattr("time.perf_counter", iter([1.0, 4.0]).__next__)

    def work():
        with stopwatch.running():
            pass

    stopwatch.share()
    worker = multiprocessing.get_context("fork").Process(target=work)
    worker.start()
    worker.join()
    work()
    assert stopwatch.seconds == 6
