"""Running the command line in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

MEMORY = 1024 * 1024 * 1024
CPU_SECONDS = 20
STACK = 8 * 1024 * 1024  # the usual size on Linux and macOS
COMMAND = [sys.executable, "-m", "tfk8s_doctor"]


def environment(folder):
    """Its home, cache and temporary files are all in the folder."""
    (folder / "temp").mkdir(parents=True, exist_ok=True)
    return {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "HOME": str(folder),
        "TMPDIR": str(folder / "temp"),
    }


def _cap():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_STACK, (STACK, STACK))


def capped(folder, *arguments):
    return subprocess.run(
        [*COMMAND, *arguments],
        cwd=folder,
        env=environment(folder / ".home"),
        preexec_fn=_cap,
        capture_output=True,
        text=True,
    )
