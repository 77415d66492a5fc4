import os
import sys

import pytest

from tfk8s_doctor.system.programs import ProgramLimits, TooMuchOutputError, run_within

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems enforce less")
LIMITS = ProgramLimits(seconds=60, output=1 << 20, memory=1 << 30)


def shell(script, given=b"", **limits):
    return run_within(LIMITS._replace(**limits), ["sh", "-c", script], ".", os.environ, given)


def test_it_writes_and_reads_more_than_a_pipe_holds():
    done = shell("cat; echo no >&2; exit 3", b"x" * 500_000)
    assert (done.stdout, done.stderr, done.returncode) == (b"x" * 500_000, b"no\n", 3)


def test_input_need_not_be_read():
    assert shell("echo done", b"x" * 500_000).stdout == b"done\n"


@pytest.mark.parametrize("script", ["exec yes", "exec yes >&2"])
def test_endless_output_is_cut_short(script):
    with pytest.raises(TooMuchOutputError):
        shell(script)


def test_a_program_that_takes_too_long_is_ended():
    with pytest.raises(TimeoutError):
        shell("exec sleep 600", seconds=1)


def test_memory_and_processor_time_are_capped():
    assert shell("cat; ulimit -v; ulimit -t").stdout.split() == [b"1048576", b"240"]
