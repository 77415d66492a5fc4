import subprocess
import sys

from benchmarks.workload import generate

PROGRAM = """
import sys
from tfk8s_doctor.cli.main import cli
try:
    cli(["check", "."])
finally:
    print(*sys.modules, file=sys.stderr)
"""


def test_a_quiet_check_imports_nothing_slow(tmp_path, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, cwd=generate(2, tmp_path), capture_output=True, text=True)
    assert "No findings" in done.stdout
    slow = {"networkx", "kubernetes", "rich", "lark", "regex", "tfk8s_doctor.kube.catalog"}
    slow |= {
        "shutil",
        "subprocess",
        "tempfile",
        "multiprocessing",
        "tfk8s_doctor.kube.views.snapshot",
    }
    assert not slow & set(done.stderr.split())
