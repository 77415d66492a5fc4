"""Ctrl-C, a cancelled job and a closed pipe end the program quietly, and leave nothing behind."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.config.loading import namespace
from tests.robustness.processes import COMMAND, environment
from tests.support import PROVIDER, run, write
from tfk8s_doctor.engine.check import checking
from tfk8s_doctor.system import workers

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
QUICK = PROVIDER + namespace('"kube-system"')
# Each of these patterns runs until its time limit, so the root would take a long time.
SLOW = PROVIDER + namespace(f'regex("(a|aa)+$", "{"a" * 80}b")', more="count = 1000")


def start(folder, *arguments, **options):
    return subprocess.Popen(
        [*COMMAND, *arguments],
        cwd=folder / "tree",
        env=environment(folder),
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


def children(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def is_matching(pid):
    try:
        return "_regex" in Path(f"/proc/{pid}/maps").read_text()
    except OSError:
        return False


@linux_only
@pytest.mark.parametrize("roots", [1, 8])
@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGHUP)],
    ids=["^C", "TERM", "HUP"],
)
def test_interrupted(roots, send, number, tmp_path):
    tree = write(tmp_path / "tree", {f"{n}/main.tf": QUICK for n in range(roots)})
    for words in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"):
        subprocess.run(["git", *words.split()], cwd=tree, env=environment(tmp_path), check=True)
    write(tree, {f"{n}/main.tf": SLOW for n in range(roots)})
    arguments = ("check", "--since", "HEAD", "--output", f"json={tmp_path}/report")
    with start(tmp_path, *arguments, stdout=subprocess.PIPE) as process:
        try:
            while not any(map(is_matching, [process.pid, *children(process)])):
                assert process.poll() is None, process.communicate()
                time.sleep(0.02)
            time.sleep(0.3)  # CPython can lose a signal that comes in the middle of an import
            assert list((tmp_path / "temp").iterdir())
            send(process.pid, number)
            # The pipes close only when every worker has ended too.
            assert process.communicate(timeout=60) == (b"", b"")
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == 128 + number
    assert not list((tmp_path / "temp").iterdir())
    assert not list(tmp_path.glob("*report*"))


@linux_only
def test_a_killed_worker_costs_only_its_own_root(tmp_path, monkeypatch):
    def outcome(check, real=checking.outcome_of):
        if check.name == "3":
            assert multiprocessing.parent_process()
            os.kill(os.getpid(), signal.SIGKILL)
        return real(check)

    monkeypatch.setattr(checking, "outcome_of", outcome)
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    write(tmp_path, {f"{n}/main.tf": QUICK for n in range(8)})
    result = run(tmp_path, "check", "--format", "json")
    document = json.loads(result.stdout)
    assert [(one["root"], "killed" in one["message"]) for one in document["failures"]] == [
        ("3", True)
    ]
    assert (sum(root["objects"] for root in document["roots"]), result.exit_code) == (7, 2)


@linux_only
@pytest.mark.parametrize("words", ["check", "check --format json", "fix --format script"])
def test_a_closed_pipe(words, tmp_path):
    write(tmp_path / "tree", {"main.tf": PROVIDER + namespace('"a"')})
    reading, writing = os.pipe()
    os.close(reading)
    with start(tmp_path, *words.split(), stdout=writing) as process:
        os.close(writing)
        assert (process.communicate()[1], process.returncode) == (b"", 141)


@linux_only
def test_a_full_disk(tmp_path):
    write(tmp_path / "tree", {"main.tf": QUICK})
    with Path("/dev/full").open("wb") as full, start(tmp_path, "check", stdout=full) as process:
        said = process.communicate()[1]
    assert (said.count(b"\n"), b"No space left" in said, process.returncode) == (1, True, 2)
